#include "app/recording/recorder.h"

#include "app/common/error.h"
#include "app/recording/codec.h"
#include "app/recording/snapshot_index.h"
#include "app/recording/writer.h"
#include "model/redact/redact.h"
#include "util/each.h"
#include "util/json_path.h"

#include "model/model.h"
#include <string.h>

enum {
    FLUSH_MILLIS = 500,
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

struct Recorder {
    RecorderSpec spec;
    RecordingWriter *writer;
    Codec *codec;
    guint timer;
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

static RecordedSource *find_source(Recorder *recorder, const Resource *resource, const char *scope)
{
    EACH (RecordedSource, source, recorder->sources)
        if (source->resource == resource && !g_strcmp0(source->scope, scope))
            return source;

    RecordedSource *source = g_new(RecordedSource, 1);
    gint64 id = recording_writer_add_source(recorder->writer, resource->plural, scope);
    *source = (RecordedSource){resource, g_strdup(scope), id, .snapshots = snapshot_index_new()};
    g_ptr_array_add(recorder->sources, source);
    return source;
}

static gint64 add_row(Recorder *recorder, int type, Time time, gint64 subject, GBytes *body)
{
    enum { ROW_OVERHEAD = 32 };
    recorder->pending = true;
    recorder->rows++;
    recorder->bytes += ROW_OVERHEAD + (body ? g_bytes_get_size(body) : 0);
    return recording_writer_add_row(recorder->writer, type, time, subject, body);
}

static void add_base(Recorder *recorder, int type, Time time, GBytes *members)
{
    add_row(recorder, type, time, REDACT_VERSION, members);
    recorder->base_time = time;
    recorder->rows = recorder->bytes = 0;
}

static const char *compact(json_object *object)
{
    return json_object_to_json_string_ext(object,
                                          JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
}

static GBytes *pack_state(Recorder *recorder, const Observation *observation)
{
    g_autoptr(json_object) body = json_object_new_object();
    json_object_object_add(body, "state",
                           json_object_new_string(source_state_name(observation->state)));
    json_object_object_add(body, "since", json_object_new_int64(observation->since));
    if (observation->message)
        json_object_object_add(body, "message", json_object_new_string(observation->message));
    return codec_pack(recorder->codec, compact(body), NULL);
}

static GBytes *pack_object(Recorder *recorder, RecordedSource *source, json_object *object)
{
    const char *text = compact(object);
    if (!source->dictionary) {
        g_autofree char *start = g_strndup(text, LONGEST_DICTIONARY);
        source->dictionary = g_utf8_make_valid(start, -1);
        recording_writer_set_dictionary(recorder->writer, source->id, source->dictionary);
    }
    return codec_pack(recorder->codec, text, source->dictionary);
}

void recorder_observe(Recorder *recorder, const Observation *observation)
{
    if (!recorder->begun)
        add_base(recorder, ROW_RUN, observation->time, NULL);
    recorder->begun = true;
    recorder->listed |= observation->type != OBSERVED_STATE;

    RecordedSource *source = find_source(recorder, observation->resource, observation->scope);
    g_autoptr(GBytes) body = NULL;
    if (observation->type == OBSERVED_STATE)
        body = pack_state(recorder, observation);
    else if (observation->object)
        body = pack_object(recorder, source, observation->object);
    gint64 row = add_row(recorder, observation->type, observation->time, source->id, body);
    snapshot_index_note(source->snapshots, observation, row);
}

static bool snapshot_due(const Recorder *recorder, Time now)
{
    guint objects = 0;
    EACH (const RecordedSource, source, recorder->sources) {
        if (snapshot_index_is_listing(source->snapshots))
            return false;
        objects += snapshot_index_size(source->snapshots);
    }
    return recorder->rows >= MAX(SNAPSHOT_ROWS, objects / 8) ||
           recorder->bytes >= recorder->spec.max_size / SLICES ||
           now - recorder->base_time > MIN(recorder->spec.keep / SLICES, HOUR);
}

static void take_snapshot(Recorder *recorder, Time now)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(gint64));
    EACH (const RecordedSource, source, recorder->sources)
        snapshot_index_list_rows(source->snapshots, rows);

    g_autoptr(GString) text = g_string_new("[");
    for (guint i = 0; i < rows->len; i++)
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT, i ? "," : "",
                               g_array_index(rows, gint64, i));
    g_string_append_c(text, ']');
    g_autoptr(GBytes) members = codec_pack(recorder->codec, text->str, NULL);
    add_base(recorder, ROW_SNAPSHOT, now, members);
}

void recorder_reconcile(Recorder *recorder, Time now, guint limit)
{
    add_row(recorder, ROW_RECONCILE, now, limit, NULL);
    if (snapshot_due(recorder, now))
        take_snapshot(recorder, now);
}

static bool too_large(const Recorder *recorder)
{
    /* Two slices are left for the write-ahead log, and for rows that arrive before the next
     * check. */
    return recording_writer_size(recorder->writer) >
           recorder->spec.max_size / SLICES * (SLICES - 2);
}

static void prune(Recorder *recorder, Time now)
{
    while (recording_writer_prune(recorder->writer,
                                  too_large(recorder) ? now : now - recorder->spec.keep))
        continue;
    if (recording_writer_size(recorder->writer) > recorder->spec.max_size)
        error_set(&recorder->error, APP_ERROR_CONFIG,
                  "the cluster's present state alone does not fit in %s; raise --max-size",
                  recorder->spec.path);
}

static void flush(Recorder *recorder, bool always)
{
    if (recorder->error || !recorder->listed)
        return;
    Time now = recorder->spec.now(recorder->spec.data);
    bool heartbeat_due = ABS(now - recorder->heartbeat_at) >= HEARTBEAT_SECONDS;
    if (!always && !heartbeat_due && !recorder->pending)
        return;

    /* Snapshot an idle cluster too, because old rows can be pruned only up to a later base row. */
    if (heartbeat_due && !recorder->pending && recorder->rows && snapshot_due(recorder, now))
        take_snapshot(recorder, now);
    prune(recorder, now);
    if (recorder->error || !recording_writer_commit(recorder->writer, now, &recorder->error))
        return;
    recorder->pending = false;
    if (heartbeat_due) {
        recorder->heartbeat_at = now;
        recording_writer_checkpoint(recorder->writer);
    }
}

bool recorder_flush(Recorder *recorder, GError **error)
{
    flush(recorder, false);
    if (!recorder->error)
        recording_writer_check_file(recorder->writer, &recorder->error);
    if (recorder->error)
        g_propagate_error(error, g_error_copy(recorder->error));
    return !recorder->error;
}

static gboolean on_timer(gpointer data)
{
    Recorder *recorder = data;
    g_autoptr(GError) error = NULL;
    if (!recorder_flush(recorder, &error))
        recorder->spec.stopped(error, recorder->spec.data);
    return G_SOURCE_CONTINUE;
}

void recorder_start_run(Recorder *recorder, const char *context, const char *server,
                        const char *const *namespaces)
{
    flush(recorder, true);
    recording_writer_rollback(recorder->writer);
    g_ptr_array_set_size(recorder->sources, 0);
    recorder->begun = recorder->listed = false;

    g_autofree char *list = namespaces ? g_strjoinv(",", (char **)namespaces) : NULL;
    recording_writer_add_run(recorder->writer, context, server, list);
}

Recorder *recorder_new(const RecorderSpec *spec, GError **error)
{
    RecordingWriter *writer = recording_writer_open(spec->path, spec->max_size, error);
    if (!writer)
        return NULL;
    Recorder *recorder = g_new(Recorder, 1);
    *recorder = (Recorder){*spec, writer, codec_new()};
    recorder->sources = g_ptr_array_new_with_free_func(recorded_source_free);
    recorder->timer = g_timeout_add(FLUSH_MILLIS, on_timer, recorder);
    return recorder;
}

void recorder_free(Recorder *recorder)
{
    flush(recorder, true);
    g_source_remove(recorder->timer);
    recording_writer_close(recorder->writer);
    codec_free(recorder->codec);
    g_ptr_array_unref(recorder->sources);
    g_clear_error(&recorder->error);
    g_free(recorder);
}
