#include "app/recording/format.h"

#include "app/common/error.h"
#include "model/redact/mask.h"

#include <string.h>
#include <unistd.h>

enum { BUSY_TIMEOUT_MILLIS = 5000 }; /* How long to wait for another process's lock. */

static const char *const type_names[ROW_TYPES] = {
    [OBSERVED_STATE] = "state",
    [OBSERVED_LIST_BEGIN] = "list",
    [OBSERVED_LISTED] = "item",
    [OBSERVED_LIST_END] = "listed",
    [OBSERVED_CHANGE] = "change",
    [OBSERVED_DELETION] = "deletion",
    [OBSERVED_HELM_ERROR] = "release-error",
    [OBSERVED_CRASH_LOG] = "crash-log",
    [ROW_RECONCILE] = "settle",
    [ROW_RUN] = "run",
    [ROW_SNAPSHOT] = "snapshot",
};

const char *recording_type_name(int type)
{
    return type_names[type];
}

int recording_type_named(const char *name)
{
    for (int type = 0; type < ROW_TYPES; type++)
        if (!g_strcmp0(name, type_names[type]))
            return type;
    return -1;
}

bool recording_check_header(int fd, const char *path, GError **error)
{
    struct {
        char magic[68];
        guint32 application;
    } header;

    if (pread(fd, &header, sizeof header, 0) == sizeof header &&
        !memcmp(header.magic, "SQLite format 3", sizeof "SQLite format 3") &&
        GUINT32_FROM_BE(header.application) == RECORDING_APPLICATION)
        return true;
    return error_set(error, APP_ERROR_CONFIG,
                     "%s is not a rollscope recording, and was left as it is; name another file",
                     path);
}

bool recording_check_version(sqlite3 *db, const char *path, GError **error)
{
    gint64 version = recording_number(db, "PRAGMA user_version");
    if (version > RECORDING_VERSION)
        return error_set(error, APP_ERROR_CONFIG,
                         "%s has the newer format %" G_GINT64_FORMAT ", and this rollscope knows "
                         "only up to %d; upgrade rollscope",
                         path, version, RECORDING_VERSION);
    if (version == -1)
        return recording_fail(db, path, error);
    return version > 0 || recording_damaged(path, "it has no format version", error);
}

bool recording_damaged(const char *path, const char *detail, GError **error)
{
    return error_set(error, APP_ERROR_CONFIG,
                     "%s is damaged (%s), and was left as it is; record to a new file", path,
                     detail);
}

bool recording_fail(sqlite3 *db, const char *path, GError **error)
{
    switch (sqlite3_errcode(db)) {
    case SQLITE_ERROR: /* The statements are fixed, so the file's tables must be wrong. */
    case SQLITE_CONSTRAINT:
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return recording_damaged(path, sqlite3_errmsg(db), error);
    case SQLITE_FULL:
        return error_set(error, APP_ERROR_CONFIG,
                         "the disk that holds %s is full; what was recorded is intact. Free some "
                         "space, or lower --max-size",
                         path);
    case SQLITE_IOERR:
        return error_set(error, APP_ERROR_CONFIG,
                         "%s: %s; what was recorded is intact. Check the disk, its quota and the "
                         "limit on a file's size",
                         path, sqlite3_errmsg(db));
    case SQLITE_BUSY:
        return error_set(error, APP_ERROR_CONFIG, "another program has locked %s; close it", path);
    default:
        return error_set(error, APP_ERROR_CONFIG,
                         "%s: %s; check that it and its folder may be written", path,
                         sqlite3_errmsg(db));
    }
}

gint64 recording_number(sqlite3 *db, const char *sql)
{
    g_autoptr(sqlite3_stmt) query = NULL;
    if (sqlite3_prepare_v2(db, sql, -1, &query, NULL) != SQLITE_OK)
        return -1;
    int result = sqlite3_step(query);
    return result == SQLITE_ROW ? sqlite3_column_int64(query, 0) : result == SQLITE_DONE ? 0 : -1;
}

bool recording_connect(const char *path, const char *parameters, sqlite3 **db, GError **error)
{
    /* The prefix keeps SQLite from treating a file called ":memory:" specially. */
    g_autofree char *plain = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, NULL);
    g_autofree char *escaped = g_uri_escape_string(plain, NULL, FALSE);
    g_autofree char *uri = g_strconcat("file:", escaped, "?", parameters, NULL);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(uri, db, flags, NULL) != SQLITE_OK)
        return recording_fail(*db, path, error);
    sqlite3_busy_timeout(*db, BUSY_TIMEOUT_MILLIS);

    /* Recordings are untrusted, and a view or trigger would run SQL from the file. */
    sqlite3_db_config(*db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(*db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    return true;
}

bool recording_is_clean(const char *json)
{
    for (const char *at = json; *at; at++) {
        if (*at == '\\') {
            if (*++at != '"' && *at != '\\')
                return false;
        } else if (*at < ' ' || *at > '~') {
            gsize length = strnlen(at, g_utf8_next_char(at) - at);
            bool is_mark = !strncmp(at, TOKEN_DIGEST, TOKEN_PREFIX_LENGTH) ||
                           !strncmp(at, TOKEN_LITERAL, TOKEN_PREFIX_LENGTH);
            if (!is_mark && !text_is_clean(at, length))
                return false;
            at += length - 1;
        }
    }
    return true;
}
