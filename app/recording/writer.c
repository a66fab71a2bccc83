#include "app/recording/writer.h"

#include "app/common/error.h"
#include "app/recording/codec.h"
#include "app/recording/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, LARGEST_LOG = 4 * 1024 * 1024 };

static const char schema[] =
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, context TEXT NOT NULL, server TEXT NOT NULL,"
    " namespaces TEXT, last INTEGER);"
    "CREATE TABLE sources (id INTEGER PRIMARY KEY, run INTEGER NOT NULL, resource TEXT NOT NULL,"
    " namespace TEXT, dictionary TEXT);"
    "CREATE TABLE log (id INTEGER PRIMARY KEY, run INTEGER NOT NULL, time INTEGER NOT NULL,"
    " type TEXT NOT NULL, subject INTEGER NOT NULL, body BLOB);"
    "CREATE INDEX bases ON log (id, time) WHERE " RECORDING_BASES ";";

struct Journal {
    char *path;
    int fd; /* Holds the writer's lock. Closing it would also release SQLite's own locks. */
    sqlite3 *db;
    sqlite3_stmt *add_row;
    Packer *packer;
    bool appending; /* The file has passed every check. */
    gint64 run;
    GError *error;
};

static bool check(Journal *journal, int result)
{
    if (!journal->error && result != SQLITE_OK && result != SQLITE_DONE && result != SQLITE_ROW)
        recording_fail(journal->db, journal->path, &journal->error);
    return !journal->error;
}

/* `format` is sqlite3_mprintf()'s, in which %Q quotes. */
static bool execute(Journal *journal, const char *format, ...)
{
    if (journal->error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    int result = sqlite3_exec(journal->db, sql, NULL, NULL, NULL);
    sqlite3_free(sql);
    return check(journal, result);
}

static bool begin(Journal *journal)
{
    return sqlite3_get_autocommit(journal->db) ? execute(journal, "BEGIN") : !journal->error;
}

static sqlite3_stmt *prepare(Journal *journal, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (!journal->error)
        check(journal, sqlite3_prepare_v2(journal->db, sql, -1, &statement, NULL));
    return statement;
}

static bool lock(Journal *journal, bool *empty, GError **error)
{
    const char *path = journal->path;
    struct stat file;
    journal->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0600);
    if (journal->fd < 0 || fstat(journal->fd, &file))
        return error_set(error, APP_ERROR_CONFIG, "cannot write %s: %s", path, g_strerror(errno));
    if (!recording_lock(journal->fd))
        return error_set(error, APP_ERROR_CONFIG,
                         "another rollscope is recording to %s; stop it, or name another file",
                         path);

    *empty = S_ISREG(file.st_mode) && !file.st_size;
    if (*empty && fchmod(journal->fd, 0600))
        return error_set(error, APP_ERROR_CONFIG, "cannot make %s private: %s", path,
                         g_strerror(errno));
    return *empty || recording_check_header(journal->fd, path, error);
}

static void create(Journal *journal)
{
    execute(journal,
            "PRAGMA page_size = %d; PRAGMA auto_vacuum = FULL; BEGIN;"
            "PRAGMA application_id = %d; PRAGMA user_version = %d; %s COMMIT",
            PAGE_BYTES, RECORDING_APPLICATION, RECORDING_VERSION, schema);
}

/* NULL if it is damaged. */
static char *unpack_column(Journal *journal, sqlite3_stmt *query, int column,
                           const char *dictionary)
{
    const void *blob = sqlite3_column_blob(query, column);
    g_autoptr(GBytes) body = g_bytes_new_static(blob, sqlite3_column_bytes(query, column));
    char *text = packer_unpack(journal->packer, body, dictionary);
    if (!text)
        recording_damaged(journal->path, "a row cannot be read", &journal->error);
    return text;
}

/* SQLite checks only its own structure. To unpack all of a large file would take minutes. */
static void verify_newest_rows(Journal *journal)
{
    g_autoptr(sqlite3_stmt) query = prepare(
        journal, "SELECT body, dictionary FROM log LEFT JOIN sources ON sources.id = subject"
                 " WHERE body IS NOT NULL ORDER BY log.id DESC LIMIT 20000");
    for (int result;
         !journal->error && check(journal, result = sqlite3_step(query)) && result == SQLITE_ROW;)
        g_free(unpack_column(journal, query, 0, (const char *)sqlite3_column_text(query, 1)));
}

static void verify(Journal *journal)
{
    if (!recording_check_version(journal->db, journal->path, &journal->error))
        return;
    g_autoptr(sqlite3_stmt) query = prepare(journal, "PRAGMA quick_check(1)");
    if (query && check(journal, sqlite3_step(query)) &&
        g_strcmp0((const char *)sqlite3_column_text(query, 0), "ok"))
        recording_damaged(journal->path, "it fails SQLite's check", &journal->error);
    verify_newest_rows(journal);
}

Journal *journal_open(const char *path, gint64 max_size, GError **error)
{
    Journal *journal = g_new0(Journal, 1);
    journal->path = g_strdup(path);
    journal->packer = packer_new();
    bool empty = false;
    if (lock(journal, &empty, &journal->error) &&
        recording_clear_side_files(path, &journal->error) &&
        recording_connect(path, "mode=rw", &journal->db, &journal->error))
        (empty ? create : verify)(journal);
    journal->add_row =
        prepare(journal, "INSERT INTO log (run, time, type, subject, body) VALUES (?, ?, ?, ?, ?)");

    /* With a write-ahead log, readers hold nobody up, and a commit need not wait for the disk. */
    int log_bytes = MIN(max_size / 8, LARGEST_LOG);
    journal->appending = execute(journal,
                                 "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                                 "PRAGMA wal_autocheckpoint = %d; PRAGMA journal_size_limit = %d",
                                 log_bytes / PAGE_BYTES, log_bytes);
    if (journal->appending)
        return journal;
    g_propagate_error(error, g_steal_pointer(&journal->error));
    journal_close(journal);
    return NULL;
}

void journal_close(Journal *journal)
{
    sqlite3_finalize(journal->add_row);
    if (journal->appending) {
        /* Not through execute(), which does nothing after a failure. */
        sqlite3_exec(journal->db, "ROLLBACK", NULL, NULL, NULL);
        recording_finish(journal->fd, journal->path, journal->db);
    }
    sqlite3_close(journal->db);
    if (journal->fd >= 0)
        close(journal->fd);
    g_clear_error(&journal->error);
    packer_free(journal->packer);
    g_free(journal->path);
    g_free(journal);
}

gint64 journal_add_run(Journal *journal, const char *context, const char *server,
                       const char *namespaces)
{
    begin(journal);
    execute(journal, "INSERT INTO runs (context, server, namespaces) VALUES (%Q, %Q, %Q)", context,
            server, namespaces);
    return journal->run = sqlite3_last_insert_rowid(journal->db);
}

gint64 journal_add_source(Journal *journal, const char *resource, const char *namespace)
{
    begin(journal);
    execute(journal, "INSERT INTO sources (run, resource, namespace) VALUES (%lld, %Q, %Q)",
            (sqlite3_int64)journal->run, resource, namespace);
    return sqlite3_last_insert_rowid(journal->db);
}

void journal_set_dictionary(Journal *journal, gint64 source, const char *dictionary)
{
    begin(journal);
    execute(journal, "UPDATE sources SET dictionary = %Q WHERE id = %lld", dictionary,
            (sqlite3_int64)source);
}

gint64 journal_add_row(Journal *journal, int type, Time time, gint64 subject, GBytes *body)
{
    if (!begin(journal))
        return 0;
    sqlite3_stmt *insert = journal->add_row;
    sqlite3_bind_int64(insert, 1, journal->run);
    sqlite3_bind_int64(insert, 2, time);
    sqlite3_bind_text(insert, 3, recording_type_name(type), -1, SQLITE_STATIC);
    sqlite3_bind_int64(insert, 4, subject);
    if (body)
        sqlite3_bind_blob(insert, 5, g_bytes_get_data(body, NULL), g_bytes_get_size(body),
                          SQLITE_STATIC);
    check(journal, sqlite3_step(insert));
    sqlite3_reset(insert);
    sqlite3_clear_bindings(insert);
    return sqlite3_last_insert_rowid(journal->db);
}

bool journal_commit(Journal *journal, Time now, GError **error)
{
    begin(journal);
    if (execute(journal, "UPDATE runs SET last = %lld WHERE id = %lld; COMMIT", (sqlite3_int64)now,
                (sqlite3_int64)journal->run))
        return true;
    g_propagate_error(error, g_error_copy(journal->error));
    return false;
}

bool journal_check_file(const Journal *journal, GError **error)
{
    return recording_is_at(journal->fd, journal->path) ||
           error_set(error, APP_ERROR_CONFIG,
                     "%s was deleted, moved or replaced; start the recording again", journal->path);
}

void journal_rollback(Journal *journal)
{
    if (!sqlite3_get_autocommit(journal->db))
        execute(journal, "ROLLBACK");
}

void journal_checkpoint(Journal *journal)
{
    execute(journal, "PRAGMA wal_checkpoint(PASSIVE)");
}

gint64 journal_size(Journal *journal)
{
    return PAGE_BYTES * (recording_number(journal->db, "PRAGMA page_count") -
                         recording_number(journal->db, "PRAGMA freelist_count"));
}

bool journal_prune(Journal *journal, Time latest)
{
    enum { ID, RUN, BODY, TIME_BEFORE };
    g_autoptr(sqlite3_stmt) base =
        prepare(journal, "SELECT id, run, body, (SELECT time FROM log WHERE id = base.id - 1)"
                         " FROM log base WHERE " RECORDING_BASES " ORDER BY id LIMIT 1 OFFSET 1");
    if (!base || sqlite3_step(base) != SQLITE_ROW ||
        sqlite3_column_int64(base, TIME_BEFORE) > latest)
        return false;

    sqlite3_int64 id = sqlite3_column_int64(base, ID);
    sqlite3_int64 run = sqlite3_column_int64(base, RUN);
    g_autofree char *members = sqlite3_column_type(base, BODY) == SQLITE_NULL
                                   ? g_strdup("[]")
                                   : unpack_column(journal, base, BODY, NULL);
    sqlite3_reset(base);
    begin(journal);
    return execute(
        journal,
        "DELETE FROM log WHERE id < %lld AND id NOT IN (SELECT value FROM json_each(%Q));"
        "DELETE FROM sources WHERE run < %lld; DELETE FROM runs WHERE id < %lld",
        id, members, run, run);
}
