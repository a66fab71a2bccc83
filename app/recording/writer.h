/* A recording that is open for writing: its lock, its tables and its transactions. After the
 * first failure every call does nothing, and recording_writer_commit() tells of it. */
#pragma once

#include "app/recording/format.h"

typedef struct RecordingWriter RecordingWriter;

/* Creates the file or checks it, and changes nothing in one that it refuses. */
RecordingWriter *recording_writer_open(const char *path, gint64 max_size, GError **error);
/* Drops what was not committed, and leaves the rest in one file. */
void recording_writer_close(RecordingWriter *writer);

/* Each returns the new row's id. `namespaces` is "a,b", or NULL for all. */
gint64 recording_writer_add_run(RecordingWriter *writer, const char *context, const char *server,
                                const char *namespaces);
gint64 recording_writer_add_source(RecordingWriter *writer, const char *resource,
                                   const char *namespace);
/* `subject` is the source, ROW_RECONCILE's limit, or a base's REDACT_VERSION. `body` may be NULL.
 */
gint64 recording_writer_add_row(RecordingWriter *writer, int type, Time time, gint64 subject,
                                GBytes *body);
void recording_writer_set_dictionary(RecordingWriter *writer, gint64 source,
                                     const char *dictionary);

/* Also notes that the run was alive at `now`. */
bool recording_writer_commit(RecordingWriter *writer, Time now, GError **error);
void recording_writer_rollback(RecordingWriter *writer);
/* Fails if the file is no longer where it was opened, which no write would show. */
bool recording_writer_check_file(const RecordingWriter *writer, GError **error);
/* Brings the file itself up to date with the log beside it, for someone who copies only that. */
void recording_writer_checkpoint(RecordingWriter *writer);

/* The bytes in use. */
gint64 recording_writer_size(RecordingWriter *writer);

/* Drops the rows between the two oldest bases, but for those that the second one names, if none
 * of them is later than `latest`. False if it dropped nothing. */
bool recording_writer_prune(RecordingWriter *writer, Time latest);
