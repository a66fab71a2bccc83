#include "app/recording/journal.h"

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

struct Journal {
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

static RecordedSource *find_source(Journal *journal, const Resource *resource, const char *scope)
{
    EACH (RecordedSource, source, journal->sources)
        if (source->resource == resource && !g_strcmp0(source->scope, scope))
            return source;

    RecordedSource *source = g_new(RecordedSource, 1);
    gint64 id = recording_writer_add_source(journal->writer, resource->plural, scope);
    *source = (RecordedSource){resource, g_strdup(scope), id, .snapshots = snapshot_index_new()};
    g_ptr_array_add(journal->sources, source);
    return source;
}

static gint64 add_row(Journal *journal, int type, Time time, gint64 subject, GBytes *body)
{
    enum { ROW_OVERHEAD = 32 };
    journal->pending = true;
    journal->rows++;
    journal->bytes += ROW_OVERHEAD + (body ? g_bytes_get_size(body) : 0);
    return recording_writer_add_row(journal->writer, type, time, subject, body);
}

static void add_base(Journal *journal, int type, Time time, GBytes *members)
{
    add_row(journal, type, time, REDACT_VERSION, members);
    journal->base_time = time;
    journal->rows = journal->bytes = 0;
}

static GBytes *pack_object(Journal *journal, RecordedSource *source, const char *text)
{
    if (!source->dictionary) {
        g_autofree char *start = g_strndup(text, LONGEST_DICTIONARY);
        source->dictionary = g_utf8_make_valid(start, -1);
        recording_writer_set_dictionary(journal->writer, source->id, source->dictionary);
    }
    return codec_pack(journal->codec, text, source->dictionary);
}

void journal_observe(Journal *journal, const PrintedObservation *observation)
{
    if (!journal->begun)
        add_base(journal, ROW_RUN, observation->time, NULL);
    journal->begun = true;
    journal->listed |= observation->type != OBSERVED_STATE;

    RecordedSource *source = find_source(journal, observation->resource, observation->scope);
    g_autoptr(GBytes) body = NULL;
    if (observation->type == OBSERVED_STATE)
        body = codec_pack(journal->codec, observation->body, NULL);
    else if (observation->body)
        body = pack_object(journal, source, observation->body);
    gint64 row = add_row(journal, observation->type, observation->time, source->id, body);
    snapshot_index_note(source->snapshots, observation->type, observation->key, row);
}

static bool snapshot_due(const Journal *journal, Time now)
{
    guint objects = 0;
    EACH (const RecordedSource, source, journal->sources) {
        if (snapshot_index_is_listing(source->snapshots))
            return false;
        objects += snapshot_index_size(source->snapshots);
    }
    return journal->rows >= MAX(SNAPSHOT_ROWS, objects / 8) ||
           journal->bytes >= journal->spec.max_size / SLICES ||
           now - journal->base_time > MIN(journal->spec.keep / SLICES, HOUR);
}

static void take_snapshot(Journal *journal, Time now)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(gint64));
    EACH (const RecordedSource, source, journal->sources)
        snapshot_index_list_rows(source->snapshots, rows);

    g_autoptr(GString) text = g_string_new("[");
    for (guint i = 0; i < rows->len; i++)
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT, i ? "," : "",
                               g_array_index(rows, gint64, i));
    g_string_append_c(text, ']');
    g_autoptr(GBytes) members = codec_pack(journal->codec, text->str, NULL);
    add_base(journal, ROW_SNAPSHOT, now, members);
}

void journal_reconcile(Journal *journal, Time now, guint limit)
{
    add_row(journal, ROW_RECONCILE, now, limit, NULL);
    if (snapshot_due(journal, now))
        take_snapshot(journal, now);
}

static bool too_large(const Journal *journal)
{
    /* Two slices are left for the write-ahead log, and for rows that arrive before the next
     * check. */
    return recording_writer_size(journal->writer) >
           journal->spec.max_size / SLICES * (SLICES - 2);
}

static void prune(Journal *journal, Time now)
{
    while (recording_writer_prune(journal->writer,
                                  too_large(journal) ? now : now - journal->spec.keep))
        continue;
    if (recording_writer_size(journal->writer) > journal->spec.max_size)
        error_set(&journal->error, APP_ERROR_CONFIG,
                  "the cluster's present state alone does not fit in %s; raise --max-size",
                  journal->spec.path);
}

static void flush(Journal *journal, Time now, bool always)
{
    if (journal->error || !journal->listed)
        return;
    bool heartbeat_due = ABS(now - journal->heartbeat_at) >= HEARTBEAT_SECONDS;
    if (!always && !heartbeat_due && !journal->pending)
        return;

    /* Snapshot an idle cluster too, because old rows can be pruned only up to a later base row. */
    if (heartbeat_due && !journal->pending && journal->rows && snapshot_due(journal, now))
        take_snapshot(journal, now);
    prune(journal, now);
    if (journal->error || !recording_writer_commit(journal->writer, now, &journal->error))
        return;
    journal->pending = false;
    if (heartbeat_due) {
        journal->heartbeat_at = now;
        recording_writer_checkpoint(journal->writer);
    }
}

bool journal_flush(Journal *journal, Time now, GError **error)
{
    flush(journal, now, false);
    if (!journal->error)
        recording_writer_check_file(journal->writer, &journal->error);
    if (journal->error)
        g_propagate_error(error, g_error_copy(journal->error));
    return !journal->error;
}

void journal_start_run(Journal *journal, Time now, const char *context, const char *server,
                        const char *namespaces)
{
    flush(journal, now, true);
    recording_writer_rollback(journal->writer);
    g_ptr_array_set_size(journal->sources, 0);
    journal->begun = journal->listed = false;

    recording_writer_add_run(journal->writer, context, server, namespaces);
}

Journal *journal_new(const RecorderSpec *spec, GError **error)
{
    RecordingWriter *writer = recording_writer_open(spec->path, spec->max_size, error);
    if (!writer)
        return NULL;
    Journal *journal = g_new(Journal, 1);
    *journal = (Journal){*spec, writer, codec_new()};
    journal->sources = g_ptr_array_new_with_free_func(recorded_source_free);
    return journal;
}

void journal_close(Journal *journal, Time now)
{
    flush(journal, now, true);
    recording_writer_close(journal->writer);
    codec_free(journal->codec);
    g_ptr_array_unref(journal->sources);
    g_clear_error(&journal->error);
    g_free(journal);
}
