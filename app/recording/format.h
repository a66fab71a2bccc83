/* The file format that the writer and the reader share. */
#pragma once

#include "model/types/observation.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

enum { RECORDING_APPLICATION = 0x526f6c6c /* "Roll" */ };

/* A file has the lowest format that its rows allow, so that older programs can read it. */
enum { RECORDING_FIRST_VERSION = 1, RECORDING_CRASH_LOG_VERSION = 2, RECORDING_VERSION = 2 };

/* The types of the log's rows: those of ObservationType, and then these. */
enum { ROW_RECONCILE = OBSERVED_CRASH_LOG + 1, ROW_RUN, ROW_SNAPSHOT, ROW_TYPES };

/* Selects the base rows, from which reading can start. SQLite uses the partial index only if a
 * query repeats this exact condition. */
#define RECORDING_BASES "type IN ('run', 'snapshot')"

const char *recording_type_name(int type);
int recording_type_named(const char *name); /* -1 if there is none. */

/* Checks by its first bytes that an open file is a recording, before SQLite may touch it. */
bool recording_check_header(int fd, const char *path, GError **error);
/* `parameters` are those of SQLite's URIs, such as "mode=ro". Close `db` even if this fails. */
bool recording_connect(const char *path, const char *parameters, sqlite3 **db, GError **error);
bool recording_check_version(sqlite3 *db, const char *path, GError **error);

/* Sets `error` to what the last failure on `db` means for the user, and returns false. */
bool recording_fail(sqlite3 *db, const char *path, GError **error);
bool recording_damaged(const char *path, const char *detail, GError **error);

/* The first column of a query's first row; 0 if it has none, and -1 if it fails. */
gint64 recording_number(sqlite3 *db, const char *sql);

/* Whether JSON text is free of the characters that redaction removes, plain or escaped. */
bool recording_is_clean(const char *json);
