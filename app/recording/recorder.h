/* Writes observations, and the points at which the model was reconciled, to a recording. The
 * recorder commits twice a second, takes snapshots, and prunes. A thread does the writing, so a
 * call waits for the disk only if that has fallen far behind. */
#pragma once

#include "model/types/observation.h"

typedef struct {
    const char *path;
    gint64 keep;     /* Seconds. */
    gint64 max_size; /* Bytes. */
    Time (*now)(void *data);
    /* Called when nothing more can be written. The callback must free the recorder. */
    void (*stopped)(const GError *error, void *data);
    void *data;
} RecorderSpec;

typedef struct Recorder Recorder;

Recorder *recorder_new(const RecorderSpec *spec, GError **error);
/* Commits what is left. */
void recorder_free(Recorder *recorder);

/* Call this before the first observation of each model. A run that lists nothing is not kept. */
void recorder_start_run(Recorder *recorder, const char *context, const char *server,
                        const char *const *namespaces);

void recorder_observe(Recorder *recorder, const Observation *observation);
void recorder_reconcile(Recorder *recorder, Time now, guint limit);

/* Commits and prunes now, as the recorder's timer does, and waits until that is done. */
bool recorder_flush(Recorder *recorder, GError **error);
