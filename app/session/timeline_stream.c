#include "app/session/timeline_stream.h"

#include "app/common/workload_name.h"
#include "app/session/session_groups.h"

struct TimelineStream {
    Session *session;
    const char *name;
    TimelineStreamFunc each;
    void *data;
    SessionListener *listener;

    Time since;
    bool synced;
    char *namespace; /* The namespace of NAME, once NAME has been found. */
    bool skips_jobs; /* NAME was found to mean neither a Job nor a CronJob. */
    GError *error;
};

static bool matches(TimelineStream *stream, const Workload *workload)
{
    if (!session_selects(stream->session, workload))
        return false;
    if (!stream->name)
        return true;
    if (!name_matches(stream->name, workload) || (stream->skips_jobs && !workload->kind->rolls_out))
        return false;
    stream->skips_jobs = workload->kind->rolls_out;
    if (!stream->namespace)
        stream->namespace = g_strdup(workload->namespace);
    return g_str_equal(stream->namespace, workload->namespace);
}

/* An incident that is over no longer knows its workloads, so a selector leaves it out. */
static bool wants_incident(const TimelineStream *stream, const Entry *entry)
{
    const Incident *incident = model_incident(session_model(stream->session), entry->incident);
    return !stream->name && (incident ? session_selects_incident(stream->session, incident)
                                      : session_selects_all_of(stream->session, entry->namespace));
}

static void emit(TimelineStream *stream, const Entry *entry)
{
    const Workload *workload =
        entry->uid ? model_workload(session_model(stream->session), entry->uid) : NULL;
    bool wanted = entry->incident ? wants_incident(stream, entry)
                                  : !entry->uid || (workload && matches(stream, workload));
    bool recent = MAX(entry->time, entry->until) >= stream->since || entry->type == ENTRY_SYNCED;
    if (wanted && recent)
        stream->each(entry, workload, stream->data);
}

static bool find(TimelineStream *stream)
{
    if (!stream->name || stream->namespace)
        return true;
    const Workload *workload = session_find(stream->session, stream->name, &stream->error);
    if (workload) {
        stream->skips_jobs = workload->kind->rolls_out;
        return true;
    }
    /* NAME may yet appear in a recording, or in one of several clusters. */
    bool absent = g_error_matches(stream->error, APP_ERROR, APP_ERROR_NOT_FOUND);
    bool unread = g_error_matches(stream->error, APP_ERROR, APP_ERROR_STALE);
    if (session_label(stream->session) ? absent || unread
                                       : absent && !session_client(stream->session))
        g_clear_error(&stream->error);
    return !stream->error;
}

/* Emits the model's past. This runs again whenever a recording changes context or namespace, since
 * that starts a new model; `synced` is emitted only the first time. */
static void emit_past(TimelineStream *stream, const Entry *synced)
{
    if (!find(stream))
        return;
    stream->since = session_since(stream->session);
    g_autoptr(GPtrArray) past = model_timeline(session_model(stream->session), NULL);
    EACH (const Entry, entry, past)
        if (entry->type != ENTRY_SYNCED)
            emit(stream, entry);
    if (!stream->synced)
        emit(stream, synced);
    stream->synced = true;
}

static void on_entry(const Entry *entry, void *data)
{
    TimelineStream *stream = data;
    if (stream->error)
        return;
    if (entry->type == ENTRY_SYNCED)
        emit_past(stream, entry);
    else
        emit(stream, entry);
}

TimelineStream *timeline_stream_new(Session *session, const char *name, TimelineStreamFunc each,
                                    void *data)
{
    TimelineStream *stream = BOXED(TimelineStream, session, name, each, data);
    stream->listener =
        session_add_listener(session, &(SessionListener){.entry = on_entry, .data = stream});
    return stream;
}

void timeline_stream_free(TimelineStream *stream)
{
    session_remove_listener(stream->session, stream->listener);
    g_clear_error(&stream->error);
    g_free(stream->namespace);
    g_free(stream);
}

bool timeline_stream_load(TimelineStream *stream, GError **error)
{
    if (!session_load(stream->session, error))
        return false;
    if (stream->error) {
        g_propagate_error(error, g_error_copy(stream->error));
        return false;
    }
    return !stream->name || stream->namespace || session_find(stream->session, stream->name, error);
}
