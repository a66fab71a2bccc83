#include "app/recording/reader.h"

#include "app/common/error.h"
#include "app/recording/codec.h"
#include "app/recording/file.h"
#include "util/each.h"
#include "util/json_path.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define ROW_COLUMNS "SELECT id, run, time, type, subject"

enum { ID, RUN, TIME, TYPE, SUBJECT, BODY };

#define LATEST_TIME G_GINT64_CONSTANT(200000000000) /* GDateTime ends soon after. */

struct Tape {
    char *path;
    int fd;      /* -1 for one in memory. */
    sqlite3 *db; /* May be NULL between calls. */
    sqlite3_stmt *read;
    Packer *packer;
    GHashTable *runs; /* By id; likewise the sources. */
    GHashTable *sources;
    GPtrArray *bases;
    gint64 last_id;
};

static void free_run(gpointer data)
{
    TapeRun *run = data;
    g_free(run->context);
    g_free(run->server);
    g_strfreev(run->namespaces);
    g_free(run);
}

static void free_source(gpointer data)
{
    TapeSource *source = data;
    g_free(source->scope);
    g_free(source->dictionary);
    g_free(source);
}

static void free_row(gpointer data)
{
    TapeRow *row = data;
    g_bytes_unref(row->body);
    g_free(row);
}

static const char *text_at(sqlite3_stmt *query, int column)
{
    return (const char *)sqlite3_column_text(query, column);
}

static char *clean_at(sqlite3_stmt *query, int column)
{
    const char *text = text_at(query, column);
    return text ? text_clean(text, -1) : NULL;
}

static bool is_time(Time time)
{
    return time > 0 && time < LATEST_TIME;
}

/* Each of these takes one row of a query, and is false if it makes no sense. */

static bool take_run(Tape *tape, sqlite3_stmt *query, G_GNUC_UNUSED GPtrArray *rows)
{
    g_autofree char *namespaces = clean_at(query, 3);
    TapeRun *run = g_new(TapeRun, 1);
    *run = (TapeRun){sqlite3_column_int64(query, 0), clean_at(query, 1), clean_at(query, 2),
                     namespaces ? g_strsplit(namespaces, ",", -1) : NULL,
                     sqlite3_column_int64(query, 4)};
    g_hash_table_replace(tape->runs, &run->id, run);
    return run->context && run->server && is_time(run->last) && (!namespaces || *namespaces);
}

static bool take_source(Tape *tape, sqlite3_stmt *query, G_GNUC_UNUSED GPtrArray *rows)
{
    const char *plural = text_at(query, 1);
    TapeSource *source = g_new(TapeSource, 1);
    *source = (TapeSource){sqlite3_column_int64(query, 0), plural ? resource_named(plural) : NULL,
                           clean_at(query, 2), g_strdup(text_at(query, 3))};
    g_hash_table_replace(tape->sources, &source->id, source);
    return plural != NULL;
}

static bool take_row(Tape *tape, sqlite3_stmt *query, GPtrArray *rows)
{
    gint64 run_id = sqlite3_column_int64(query, RUN);
    TapeRun *run = g_hash_table_lookup(tape->runs, &run_id);
    gint64 subject = sqlite3_column_int64(query, SUBJECT);
    TapeRow *row = g_new(TapeRow, 1);
    *row = (TapeRow){sqlite3_column_int64(query, ID), run, sqlite3_column_int64(query, TIME),
                     recording_type_named(text_at(query, TYPE))};
    g_ptr_array_add(rows, row);

    if (row->type == ROW_SETTLE)
        row->limit = subject;
    else if (row->type < ROW_SETTLE)
        row->source = g_hash_table_lookup(tape->sources, &subject);
    else if (run)
        run->clean_version = subject;
    const void *body = sqlite3_column_blob(query, BODY);
    if (body)
        row->body = g_bytes_new(body, sqlite3_column_bytes(query, BODY));
    return row->run && is_time(row->time) && row->type >= 0 &&
           (row->source || row->type >= ROW_SETTLE);
}

typedef bool (*TakeFunc)(Tape *tape, sqlite3_stmt *query, GPtrArray *rows);

static bool take_all(Tape *tape, sqlite3_stmt *query, TakeFunc take, GPtrArray *rows,
                     GError **error)
{
    int result;
    while ((result = sqlite3_step(query)) == SQLITE_ROW && take(tape, query, rows))
        continue;
    if (result == SQLITE_ROW)
        recording_damaged(tape->path, "a row makes no sense", error);
    else if (result != SQLITE_DONE)
        recording_fail(tape->db, tape->path, error);
    sqlite3_reset(query);
    return result == SQLITE_DONE;
}

static bool prepare(Tape *tape, const char *sql, sqlite3_stmt **query, GError **error)
{
    return sqlite3_prepare_v2(tape->db, sql, -1, query, NULL) == SQLITE_OK ||
           recording_fail(tape->db, tape->path, error);
}

static bool load(Tape *tape, const char *sql, TakeFunc take, GError **error)
{
    g_autoptr(sqlite3_stmt) query = NULL;
    return prepare(tape, sql, &query, error) && take_all(tape, query, take, tape->bases, error);
}

static bool load_index(Tape *tape, GError **error)
{
    sqlite3_exec(tape->db, "BEGIN", NULL, NULL, NULL);
    if (!recording_check_version(tape->db, tape->path, error) ||
        !load(tape, "SELECT id, context, server, namespaces, last FROM runs", take_run, error) ||
        !load(tape, "SELECT id, resource, namespace, dictionary FROM sources", take_source,
              error) ||
        !load(tape, ROW_COLUMNS ", NULL FROM log WHERE " RECORDING_BASES " ORDER BY id", take_row,
              error))
        return false;
    tape->last_id = recording_number(tape->db, "SELECT max(id) FROM log");
    if (tape->last_id < 0)
        return recording_fail(tape->db, tape->path, error);
    sqlite3_exec(tape->db, "COMMIT", NULL, NULL, NULL);

    return tape->bases->len ||
           error_set(error, APP_ERROR_CONFIG,
                     "%s holds nothing yet: its recorder has not reached a cluster", tape->path);
}

static void disconnect(Tape *tape)
{
    g_clear_pointer(&tape->read, sqlite3_finalize);
    g_clear_pointer(&tape->db, sqlite3_close);
}

/* In WAL mode even an idle connection holds a lock, which keeps the recorder from closing. */
static void release(Tape *tape)
{
    if (tape->fd >= 0 && recording_is_in_wal_mode(tape->fd))
        disconnect(tape);
}

static bool acquire(Tape *tape, GError **error)
{
    release(tape);
    if (tape->db)
        return true;
    if (!recording_is_at(tape->fd, tape->path))
        return error_set(error, APP_ERROR_CONFIG,
                         "%s was deleted, moved or replaced while it was read; open it again",
                         tape->path);
    bool connected = recording_connect_reader(tape->fd, tape->path, &tape->db, error);
    if (!connected)
        disconnect(tape);
    return connected;
}

static Tape *tape_new(const char *path)
{
    Tape *tape = g_new0(Tape, 1);
    tape->path = g_strdup(path);
    tape->fd = -1;
    tape->packer = packer_new();
    tape->runs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_run);
    tape->sources = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_source);
    tape->bases = g_ptr_array_new_with_free_func(free_row);
    return tape;
}

static bool open_file(Tape *tape, GError **error)
{
    const char *path = tape->path;
    tape->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (tape->fd < 0)
        return error_set(error, APP_ERROR_CONFIG, "cannot read %s: %s", path, g_strerror(errno));
    return recording_check_header(tape->fd, path, error);
}

Tape *tape_open(const char *path, GError **error)
{
    g_autoptr(Tape) tape = tape_new(path);
    if (!open_file(tape, error) || !acquire(tape, error) || !load_index(tape, error))
        return NULL;
    release(tape);
    return g_steal_pointer(&tape);
}

Tape *tape_open_memory(const char *name, const unsigned char *data, size_t size, GError **error)
{
    g_autoptr(Tape) tape = tape_new(name);
    if (sqlite3_open(":memory:", &tape->db) != SQLITE_OK ||
        sqlite3_deserialize(tape->db, "main", (unsigned char *)data, size, size,
                            SQLITE_DESERIALIZE_READONLY) != SQLITE_OK) {
        recording_fail(tape->db, name, error);
        return NULL;
    }
    return load_index(tape, error) ? g_steal_pointer(&tape) : NULL;
}

void tape_free(Tape *tape)
{
    disconnect(tape);
    if (tape->fd >= 0)
        close(tape->fd);
    packer_free(tape->packer);
    g_ptr_array_unref(tape->bases);
    g_hash_table_unref(tape->sources);
    g_hash_table_unref(tape->runs);
    g_free(tape->path);
    g_free(tape);
}

const GPtrArray *tape_bases(const Tape *tape)
{
    return tape->bases;
}

const TapeRun *tape_last_run(const Tape *tape)
{
    const TapeRow *base = each_last(tape->bases);
    return base->run;
}

gint64 tape_last_id(const Tape *tape)
{
    return tape->last_id;
}

static bool explain_missing(Tape *tape, gint64 needed_from, GError **error)
{
    gint64 oldest = recording_number(tape->db, "SELECT min(id) FROM log WHERE " RECORDING_BASES);
    const TapeRow *first = tape->bases->pdata[0];
    const TapeRow *last = each_last(tape->bases);
    if (oldest <= needed_from || oldest <= first->id)
        return recording_damaged(tape->path, "rows are missing", error);
    if (oldest > last->id)
        return error_set(error, APP_ERROR_CONFIG,
                         "the recorder has since pruned all that %s held; open it again",
                         tape->path);

    for (; first->id < oldest; first = tape->bases->pdata[0])
        g_ptr_array_remove_index(tape->bases, 0);
    return error_set(error, APP_ERROR_NOT_FOUND, "the recorder has pruned this part of %s",
                     tape->path);
}

/* `needed_from` is the row whose pruning would take these with it. */
static bool read_range(Tape *tape, gint64 first, gint64 last, gint64 needed_from, GPtrArray *rows,
                       GError **error)
{
    static const char sql[] = ROW_COLUMNS ", body FROM log WHERE id BETWEEN ? AND ? ORDER BY id";
    if (!tape->read && !prepare(tape, sql, &tape->read, error))
        return false;
    guint before = rows->len;
    sqlite3_bind_int64(tape->read, 1, first);
    sqlite3_bind_int64(tape->read, 2, last);
    return take_all(tape, tape->read, take_row, rows, error) &&
           (rows->len - before > last - first || explain_missing(tape, needed_from, error));
}

GPtrArray *tape_read(Tape *tape, gint64 first, int count, GError **error)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(free_row);
    gint64 last = MIN(first + count - 1, tape->last_id);
    bool whole = acquire(tape, error) && read_range(tape, first, last, first, rows, error);
    release(tape);
    return whole ? g_steal_pointer(&rows) : NULL;
}

GPtrArray *tape_read_members(Tape *tape, const TapeRow *snapshot, GError **error)
{
    g_autofree char *text = tape_text(tape, snapshot, error);
    if (!text || !acquire(tape, error))
        return NULL;
    g_autoptr(json_object) ids = json_tokener_parse(text);
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(free_row);
    bool whole = json_object_is_type(ids, json_type_array) || tape_refuse(tape, snapshot, error);

    sqlite3_exec(tape->db, "BEGIN", NULL, NULL, NULL);
    for (size_t i = 0; whole && i < json_object_array_length(ids); i++) {
        gint64 id = json_object_get_int64(json_object_array_get_idx(ids, i));
        whole = read_range(tape, id, id, snapshot->id, rows, error);
        if (whole && !((const TapeRow *)each_last(rows))->source)
            whole = tape_refuse(tape, snapshot, error);
    }
    sqlite3_exec(tape->db, "COMMIT", NULL, NULL, NULL);
    release(tape);
    return whole ? g_steal_pointer(&rows) : NULL;
}

bool tape_refuse(const Tape *tape, const TapeRow *row, GError **error)
{
    g_autofree char *detail = g_strdup_printf("row %" G_GINT64_FORMAT " cannot be read", row->id);
    return recording_damaged(tape->path, detail, error);
}

char *tape_text(Tape *tape, const TapeRow *row, GError **error)
{
    const char *dictionary = row->source ? row->source->dictionary : NULL;
    char *text = row->body ? packer_unpack(tape->packer, row->body, dictionary) : NULL;
    if (!text)
        tape_refuse(tape, row, error);
    return text;
}
