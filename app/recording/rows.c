#include "app/recording/rows.h"

#include "app/common/error.h"
#include "app/recording/codec.h"
#include "app/recording/snapshot_index.h"
#include "app/recording/writer.h"
#include "model/redact/redact.h"
#include "util/each.h"

enum {
    HEARTBEAT_SECONDS = 5, /* How often an idle run updates its end time. */
    SNAPSHOT_ROWS = 4096,  /* Rows between snapshots, unless age or size needs one sooner. */
    SLICES = 8,            /* Pruning drops about this fraction of a recording at once, or less. */
    LONGEST_DICTIONARY = 8192,
};

typedef struct {
    const Resource *resource;
    char *scope;
    gint64 id;
    char *dictionary;
    SnapshotIndex *snapshots;
} RecordedSource;

struct RowWriter {
    RecorderSpec spec;
    RecordingWriter *writer;
    Codec *codec;
    GError *error;

    GPtrArray *sources;
    bool begun;   /* The run has its first row. */
    bool listed;  /* The run has more than source states. */
    bool pending; /* Rows wait for a commit. */
    Time heartbeat_at;

    /* Since the last base. */
    Time base_time;
    gint64 rows;
    gint64 bytes;
};

static void recorded_source_free(gpointer data)
{
    RecordedSource *source = data;
    snapshot_index_free(source->snapshots);
    g_free(source->dictionary);
    g_free(source->scope);
    g_free(source);
}

static RecordedSource *find_source(RowWriter *rows, const Resource *resource, const char *scope)
{
    EACH (RecordedSource, source, rows->sources)
        if (source->resource == resource && !g_strcmp0(source->scope, scope))
            return source;

    RecordedSource *source = g_new(RecordedSource, 1);
    gint64 id = recording_writer_add_source(rows->writer, resource->plural, scope);
    *source = (RecordedSource){resource, g_strdup(scope), id, .snapshots = snapshot_index_new()};
    g_ptr_array_add(rows->sources, source);
    return source;
}

static gint64 add_row(RowWriter *rows, int type, Time time, gint64 subject, GBytes *body)
{
    enum { ROW_OVERHEAD = 32 };
    rows->pending = true;
    rows->rows++;
    rows->bytes += ROW_OVERHEAD + (body ? g_bytes_get_size(body) : 0);
    return recording_writer_add_row(rows->writer, type, time, subject, body);
}

static void add_base(RowWriter *rows, int type, Time time, GBytes *members)
{
    add_row(rows, type, time, REDACT_VERSION, members);
    rows->base_time = time;
    rows->rows = rows->bytes = 0;
}

static GBytes *pack_object(RowWriter *rows, RecordedSource *source, const char *text)
{
    if (!source->dictionary) {
        g_autofree char *start = g_strndup(text, LONGEST_DICTIONARY);
        source->dictionary = g_utf8_make_valid(start, -1);
        recording_writer_set_dictionary(rows->writer, source->id, source->dictionary);
    }
    return codec_pack(rows->codec, text, source->dictionary);
}

void row_writer_observe(RowWriter *rows, const PrintedObservation *observation)
{
    if (!rows->begun)
        add_base(rows, ROW_RUN, observation->time, NULL);
    rows->begun = true;
    rows->listed |= observation->type != OBSERVED_STATE;

    RecordedSource *source = find_source(rows, observation->resource, observation->scope);
    g_autoptr(GBytes) body = NULL;
    if (observation->type == OBSERVED_STATE)
        body = codec_pack(rows->codec, observation->body, NULL);
    else if (observation->body)
        body = pack_object(rows, source, observation->body);
    gint64 row = add_row(rows, observation->type, observation->time, source->id, body);
    snapshot_index_note(source->snapshots, observation->type, observation->key, row);
}

static bool snapshot_due(const RowWriter *rows, Time now)
{
    guint objects = 0;
    EACH (const RecordedSource, source, rows->sources) {
        if (snapshot_index_is_listing(source->snapshots))
            return false;
        objects += snapshot_index_size(source->snapshots);
    }
    return rows->rows >= MAX(SNAPSHOT_ROWS, objects / 8) ||
           rows->bytes >= rows->spec.max_size / SLICES ||
           now - rows->base_time > MIN(rows->spec.keep / SLICES, HOUR);
}

static void take_snapshot(RowWriter *rows, Time now)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(gint64));
    EACH (const RecordedSource, source, rows->sources)
        snapshot_index_list_rows(source->snapshots, rows);

    g_autoptr(GString) text = g_string_new("[");
    for (guint i = 0; i < rows->len; i++)
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT, i ? "," : "",
                               g_array_index(rows, gint64, i));
    g_string_append_c(text, ']');
    g_autoptr(GBytes) members = codec_pack(rows->codec, text->str, NULL);
    add_base(rows, ROW_SNAPSHOT, now, members);
}

void row_writer_reconcile(RowWriter *rows, Time now, guint limit)
{
    add_row(rows, ROW_RECONCILE, now, limit, NULL);
    if (snapshot_due(rows, now))
        take_snapshot(rows, now);
}

static bool too_large(const RowWriter *rows)
{
    /* Two slices are left for the write-ahead log, and for rows that arrive before the next
     * check. */
    return recording_writer_size(rows->writer) > rows->spec.max_size / SLICES * (SLICES - 2);
}

static void prune(RowWriter *rows, Time now)
{
    while (recording_writer_prune(rows->writer, too_large(rows) ? now : now - rows->spec.keep))
        continue;
    if (recording_writer_size(rows->writer) > rows->spec.max_size)
        error_set(&rows->error, APP_ERROR_CONFIG,
                  "the cluster's present state alone does not fit in %s; raise --max-size",
                  rows->spec.path);
}

static void flush(RowWriter *rows, Time now, bool always)
{
    if (rows->error || !rows->listed)
        return;
    bool heartbeat_due = ABS(now - rows->heartbeat_at) >= HEARTBEAT_SECONDS;
    if (!always && !heartbeat_due && !rows->pending)
        return;

    /* Snapshot an idle cluster too, because old rows can be pruned only up to a later base row. */
    if (heartbeat_due && !rows->pending && rows->rows && snapshot_due(rows, now))
        take_snapshot(rows, now);
    prune(rows, now);
    if (rows->error || !recording_writer_commit(rows->writer, now, &rows->error))
        return;
    rows->pending = false;
    if (heartbeat_due) {
        rows->heartbeat_at = now;
        recording_writer_checkpoint(rows->writer);
    }
}

bool row_writer_flush(RowWriter *rows, Time now, GError **error)
{
    flush(rows, now, false);
    if (!rows->error)
        recording_writer_check_file(rows->writer, &rows->error);
    if (rows->error)
        g_propagate_error(error, g_error_copy(rows->error));
    return !rows->error;
}

void row_writer_start_run(RowWriter *rows, Time now, const char *context, const char *server,
                          const char *namespaces)
{
    flush(rows, now, true);
    recording_writer_rollback(rows->writer);
    g_ptr_array_set_size(rows->sources, 0);
    rows->begun = rows->listed = false;

    recording_writer_add_run(rows->writer, context, server, namespaces);
}

RowWriter *row_writer_new(const RecorderSpec *spec, GError **error)
{
    RecordingWriter *writer = recording_writer_open(spec->path, spec->max_size, error);
    if (!writer)
        return NULL;
    RowWriter *rows = g_new(RowWriter, 1);
    *rows = (RowWriter){*spec, writer, codec_new()};
    rows->sources = g_ptr_array_new_with_free_func(recorded_source_free);
    return rows;
}

void row_writer_close(RowWriter *rows, Time now)
{
    flush(rows, now, true);
    recording_writer_close(rows->writer);
    codec_free(rows->codec);
    g_ptr_array_unref(rows->sources);
    g_clear_error(&rows->error);
    g_free(rows);
}
