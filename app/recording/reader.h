/* A recording that is open for reading, as far as it reached when it was opened. Between calls it
 * holds no lock, so a recorder can go on beside it, and can close the file. */
#pragma once

#include "app/recording/format.h"

typedef struct {
    gint64 id;
    char *context;
    char *server;
    char **namespaces; /* NULL for all. */
    Time last;
    gint64 clean_version; /* The REDACT_VERSION of its recorder. */
} RecordingRun;

typedef struct {
    gint64 id;
    const Resource *resource; /* NULL for one that this version does not know. */
    char *scope;
    char *dictionary;
} RecordingSource;

typedef struct {
    gint64 id;
    const RecordingRun *run;
    Time time;
    int type;
    const RecordingSource *source; /* Of an observation. */
    guint limit;                   /* Of a settling. */
    GBytes *body;                  /* Or NULL. */
} RecordingRow;

typedef struct RecordingReader RecordingReader;

/* Both fail with APP_ERROR_CONFIG, also for a recording that holds nothing yet. */
RecordingReader *recording_reader_open(const char *path, GError **error);
/* `data` must outlive the tape. */
RecordingReader *recording_reader_open_memory(const char *name, const unsigned char *data,
                                              size_t size, GError **error);
void recording_reader_free(RecordingReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordingReader, recording_reader_free)

/* The rows from which reading can start, oldest first and without their bodies; never empty. */
const GPtrArray *recording_reader_bases(const RecordingReader *reader);
const RecordingRun *recording_reader_last_run(const RecordingReader *reader);
gint64 recording_reader_last_id(const RecordingReader *reader);

/* At most `count` RecordingRow from `first` on; none past the end. NULL on failure, which is
 * APP_ERROR_NOT_FOUND if the recorder has pruned them: recording_reader_bases() then starts later.
 */
GPtrArray *recording_reader_read(RecordingReader *reader, gint64 first, int count, GError **error);
/* The rows that a snapshot names. Fails likewise. */
GPtrArray *recording_reader_read_members(RecordingReader *reader, const RecordingRow *snapshot,
                                         GError **error);

/* A row's body, as JSON text. */
char *recording_reader_text(RecordingReader *reader, const RecordingRow *row, GError **error);
/* For text that is no JSON; returns false. */
bool recording_reader_refuse(const RecordingReader *reader, const RecordingRow *row,
                             GError **error);
