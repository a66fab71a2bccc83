/* Turns a recorder's input into rows, snapshots and commits, and prunes. Any call may wait for the
 * disk, so recorder.c makes them on a thread of its own. */
#pragma once

#include "app/recording/recorder.h"

/* An observation that no longer refers to a JSON tree. */
typedef struct {
    ObservationType type;
    Time time;
    const Resource *resource;
    char *scope;
    char *body; /* JSON, or NULL. */
    char *key;  /* The object's snapshot_index_key(), or NULL. */
} PrintedObservation;

typedef struct Journal Journal;

Journal *journal_new(const RecorderSpec *spec, GError **error);
/* Commits what is left. */
void journal_close(Journal *journal, Time now);

/* `namespaces` is "a,b", or NULL for all. */
void journal_start_run(Journal *journal, Time now, const char *context, const char *server,
                       const char *namespaces);
void journal_observe(Journal *journal, const PrintedObservation *observation);
void journal_reconcile(Journal *journal, Time now, guint limit);

/* Commits and prunes. After a failure, it always fails. */
bool journal_flush(Journal *journal, Time now, GError **error);
