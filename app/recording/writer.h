/* A recording that is open for writing: its lock, its tables and its transactions. After the
 * first failure every call does nothing, and journal_commit() tells of it. */
#pragma once

#include "app/recording/format.h"

typedef struct Journal Journal;

/* Creates the file or checks it, and changes nothing in one that it refuses. */
Journal *journal_open(const char *path, gint64 max_size, GError **error);
/* Drops what was not committed, and leaves the rest in one file. */
void journal_close(Journal *journal);

/* Each returns the new row's id. `namespaces` is "a,b", or NULL for all. */
gint64 journal_add_run(Journal *journal, const char *context, const char *server,
                       const char *namespaces);
gint64 journal_add_source(Journal *journal, const char *resource, const char *namespace);
/* `subject` is the source, ROW_SETTLE's limit, or a base's CLEAN_VERSION. `body` may be NULL. */
gint64 journal_add_row(Journal *journal, int type, Time time, gint64 subject, GBytes *body);
void journal_set_dictionary(Journal *journal, gint64 source, const char *dictionary);

/* Also notes that the run was alive at `now`. */
bool journal_commit(Journal *journal, Time now, GError **error);
void journal_rollback(Journal *journal);
/* Fails if the file is no longer where it was opened, which no write would show. */
bool journal_check_file(const Journal *journal, GError **error);
/* Brings the file itself up to date with the log beside it, for someone who copies only that. */
void journal_checkpoint(Journal *journal);

/* The bytes in use. */
gint64 journal_size(Journal *journal);

/* Drops the rows between the two oldest bases, but for those that the second one names, if none
 * of them is later than `latest`. False if it dropped nothing. */
bool journal_prune(Journal *journal, Time latest);
