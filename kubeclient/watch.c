#include "kubeclient/watch.h"

#include "kubeclient/backoff.h"
#include "kubeclient/path.h"
#include "kubeclient/transport/keepalive.h"
#include "kubeclient/watch_stream.h"

/* The server accepts a watch first, and only then says in the stream that it cannot serve it. */
#define SETTLE_MS 250
/* The least wait after a refusal that is no news. */
#define REFUSED_PAUSE_MS 5000
/* A refusal this soon is of the request, and not the end of a stream that ran. */
#define PROMPT (10 * G_TIME_SPAN_SECOND)
/* A stream that closes sooner, with no event, would only do so again. */
#define TOO_SHORT G_TIME_SPAN_SECOND
/* A resource version this old may have been compacted away. */
#define AGED G_TIME_SPAN_MINUTE

struct KubeWatch {
    KubeCollection collection;
    char *path;
    KubeProjection *projection;
    GError *bad_shape;
    bool optional, list_only;
    KubeWatchHandler handler;
    void *data;

    KubeList *list;
    KubeWatchStream *events;
    char *version;
    bool must_list;
    /* Monotonic times: when the stream was asked for, the version moved and it became live. */
    gint64 requested, versioned, went_live;

    KubeBackoff backoff;
    guint retry_timer;
    bool may_hurry;    /* the retry, should another watch recover */
    guint state_timer; /* until it counts as live, or as overdue */

    KubeWatchState state;
    int error_code;
    gint64 current_at; /* steady time; 0 for never */
};

static gboolean begin(gpointer data);

static void schedule(KubeWatch *watch, guint *timer, guint milliseconds, GSourceFunc action)
{
    g_clear_handle_id(timer, g_source_remove);
    *timer = g_timeout_add_full(KUBE_PRIORITY, milliseconds, action, watch, NULL);
}

static void stop(KubeWatch *watch)
{
    if (watch->events && watch->state == KUBE_WATCH_LIVE)
        watch->current_at = MAX(watch->current_at, kube_watch_stream_current_at(watch->events));
    g_clear_pointer(&watch->events, kube_watch_stream_free);
    g_clear_pointer(&watch->list, kube_list_free);
    g_clear_handle_id(&watch->retry_timer, g_source_remove);
    g_clear_handle_id(&watch->state_timer, g_source_remove);
}

/* This and every other call to the handler come last, since it may free the watch. */
static void report(KubeWatch *watch, KubeWatchState state, const GError *error)
{
    int code = error ? error->code : -1;
    if (state == watch->state && code == watch->error_code)
        return;
    watch->state = state;
    watch->error_code = code;
    const KubeClock *clock = &watch->collection.client->clock;
    gint64 since = watch->current_at ? kube_clock_at(clock, watch->current_at) : 0;
    if (watch->handler.status)
        watch->handler.status(&(KubeWatchStatus){state, since, error}, watch->data);
}

/* A network, a role or an operator's CRDs seldom come back for one resource alone. */
static void hurry_fellows(const KubeWatch *recovered)
{
    for (const GList *link = recovered->collection.client->watches.head; link; link = link->next) {
        KubeWatch *watch = link->data;
        if (watch->state == recovered->state && watch->retry_timer && watch->may_hurry)
            schedule(watch, &watch->retry_timer, 0, begin);
    }
}

static gboolean go_live(gpointer data)
{
    KubeWatch *watch = data;
    g_clear_handle_id(&watch->state_timer, g_source_remove);
    if (watch->state != KUBE_WATCH_LIVE) {
        hurry_fellows(watch);
        watch->went_live = g_get_monotonic_time();
        watch->current_at = kube_steady_time();
    }
    report(watch, KUBE_WATCH_LIVE, NULL);
    return G_SOURCE_REMOVE;
}

static gboolean on_overdue(gpointer data)
{
    KubeWatch *watch = data;
    watch->state_timer = 0;
    const KubeClient *client = watch->collection.client;
    g_autoptr(GError) error = NULL;
    if (client->credentials.plugin)
        g_set_error(&error, KUBE_ERROR, KUBE_ERROR_UNREACHABLE, KUBE_WAITING_FOR_PLUGIN,
                    client->config->user.exec->argv[0]);
    else
        g_set_error(&error, KUBE_ERROR, KUBE_ERROR_UNREACHABLE,
                    "%s has not answered a watch in %d seconds; if a proxy holds streams back, "
                    "try --transport=websocket",
                    client->config->cluster.url, KUBE_DEAD_AFTER);
    report(watch, KUBE_WATCH_STALE, error);
    return G_SOURCE_REMOVE;
}

static KubeWatchState state_after(const KubeWatch *watch, const GError *error)
{
    bool refused = watch->state == KUBE_WATCH_FORBIDDEN || watch->state == KUBE_WATCH_ABSENT;
    if (error->code == KUBE_ERROR_FORBIDDEN)
        return KUBE_WATCH_FORBIDDEN;
    if (error->code == KUBE_ERROR_NOT_FOUND && watch->optional)
        return KUBE_WATCH_ABSENT;
    /* Nothing is shown of a refused resource, so nothing of it can be stale. */
    return refused ? watch->state : KUBE_WATCH_STALE;
}

static void fail(KubeWatch *watch, const GError *error, int retry_after)
{
    if (watch->state == KUBE_WATCH_LIVE)
        kube_backoff_note_health(&watch->backoff, g_get_monotonic_time() - watch->went_live);
    stop(watch);
    /* After a long outage this may be a restored cluster, behind our version: a watch would then
     * look live and report nothing, where a list is told. */
    watch->must_list |= !watch->current_at || kube_steady_time() - watch->current_at >= AGED;
    KubeWatchState state = state_after(watch, error);
    if (!watch->list_only) {
        /* A server that is starting up refuses, for a moment, what it allowed before. */
        bool hopeless = state != KUBE_WATCH_STALE && !watch->current_at;
        guint wait = kube_backoff_next(&watch->backoff, hopeless ? REFUSED_PAUSE_MS : 0);
        wait = MAX(wait, (guint)CLAMP(retry_after, 0, KUBE_MAX_RETRY_AFTER) * 1000);
        watch->may_hurry = retry_after <= 0;
        schedule(watch, &watch->retry_timer, wait, begin);
        kube_client_log(watch->collection.client, "trying %s again in %u ms: %s", watch->path, wait,
                        error->message);
    }
    if (state == watch->state && state != KUBE_WATCH_STALE)
        return;
    report(watch, state, error);
}

static void on_opened(void *data)
{
    KubeWatch *watch = data;
    if (watch->state == KUBE_WATCH_STALE)
        schedule(watch, &watch->state_timer, SETTLE_MS, go_live);
    else
        go_live(watch);
}

static void set_version(KubeWatch *watch, const char *version)
{
    g_free(watch->version);
    watch->version = g_strdup(version);
    watch->versioned = g_get_monotonic_time();
}

static void on_changed(KubeChange change, json_object *object, const char *version, void *data)
{
    KubeWatch *watch = data;
    set_version(watch, version);
    if (object && watch->handler.object)
        watch->handler.object(change, object, watch->data);
}

/* Whether the fault lay on the way, and says nothing against the version. */
static bool may_resume(const KubeReply *reply)
{
    int code = reply->error->code;
    return code == KUBE_ERROR_UNREACHABLE || code == KUBE_ERROR_CERTIFICATE ||
           code == KUBE_ERROR_UNAUTHORIZED || reply->status == 429;
}

/* Events get no bookmarks, so on a quiet cluster their version expires while they are watched.
 * That shows as the stream is renewed, and nothing has been missed. */
static bool expired_in_peace(const KubeWatch *watch, const GError *error)
{
    gint64 now = g_get_monotonic_time();
    return error->code == KUBE_ERROR_EXPIRED && watch->state == KUBE_WATCH_LIVE &&
           now - watch->versioned >= AGED && now - watch->requested < PROMPT;
}

static void carry_on(KubeWatch *watch)
{
    stop(watch);
    if (watch->state == KUBE_WATCH_LIVE || watch->state == KUBE_WATCH_LOADING)
        schedule(watch, &watch->state_timer, KUBE_DEAD_AFTER * 1000, on_overdue);
    begin(watch);
}

static void on_ended(const KubeOutcome *outcome, void *data)
{
    KubeWatch *watch = data;
    const GError *error = outcome->reply.error;
    bool barren = watch->versioned <= watch->requested && !outcome->abandoned &&
                  g_get_monotonic_time() - watch->requested < TOO_SHORT;
    watch->must_list = error ? !may_resume(&outcome->reply) : barren;
    if (error ? expired_in_peace(watch, error) : !barren) {
        carry_on(watch);
        /* A stream may be over before it has settled. */
        if (watch->state == KUBE_WATCH_STALE && !outcome->abandoned)
            go_live(watch);
        return;
    }
    g_autoptr(GError) closed = g_error_new_literal(
        KUBE_ERROR, KUBE_ERROR_SERVER, "the server, or a proxy, closed the watch at once");
    fail(watch, error ? error : closed, outcome->retry_after);
}

static void on_list_begin(void *data)
{
    KubeWatch *watch = data;
    if (watch->handler.list_begin)
        watch->handler.list_begin(watch->data);
}

static void on_list_item(json_object *item, void *data)
{
    KubeWatch *watch = data;
    if (watch->handler.object)
        watch->handler.object(KUBE_LISTED, item, watch->data);
}

static void on_list_end(const KubeOutcome *outcome, const char *version, void *data)
{
    KubeWatch *watch = data;
    if (outcome->reply.error) {
        fail(watch, outcome->reply.error, outcome->retry_after);
        return;
    }
    set_version(watch, version);
    watch->must_list = false;
    if (watch->list_only) {
        stop(watch);
        schedule(watch, &watch->state_timer, 0, go_live);
    } else {
        carry_on(watch);
    }
    if (watch->handler.list_end)
        watch->handler.list_end(watch->data);
}

static gboolean begin(gpointer data)
{
    static const KubeListHandler list_handler = {on_list_begin, on_list_item, on_list_end};
    static const KubeWatchStreamHandler events_handler = {on_opened, on_changed, on_ended};
    KubeWatch *watch = data;
    watch->retry_timer = 0;
    if (watch->bad_shape) {
        report(watch, KUBE_WATCH_STALE, watch->bad_shape);
    } else if (watch->must_list) {
        watch->list = kube_list_new(&watch->collection, watch->version, &list_handler, watch);
    } else {
        watch->requested = g_get_monotonic_time();
        watch->events =
            kube_watch_stream_new(&watch->collection, watch->version, &events_handler, watch);
    }
    return G_SOURCE_REMOVE;
}

KubeWatch *kube_watch_new(KubeClient *client, const KubeWatchSpec *spec,
                          const KubeWatchHandler *handler, void *data)
{
    KubeWatch *watch = g_new(KubeWatch, 1);
    *watch = (KubeWatch){.path = kube_path(spec->prefix, spec->namespace, spec->plural, NULL, NULL),
                         .optional = spec->optional,
                         .list_only = spec->list_only,
                         .handler = *handler,
                         .data = data,
                         .version = g_strdup(spec->latest ? NULL : "0"),
                         .must_list = true};
    kube_path_add_query(&watch->path, "labelSelector", spec->label_selector);
    kube_path_add_query(&watch->path, "fieldSelector", spec->field_selector);
    watch->projection = kube_projection_new(spec->projection, &watch->bad_shape);
    watch->collection =
        (KubeCollection){kube_client_ref(client), watch->path, watch->projection,
                         spec->metadata_only, .uncached = g_str_equal(spec->plural, "events")};
    g_queue_push_tail(&client->watches, watch);
    schedule(watch, &watch->retry_timer, 0, begin);
    return watch;
}

void kube_watch_free(KubeWatch *watch)
{
    if (!watch)
        return;
    stop(watch);
    g_queue_remove(&watch->collection.client->watches, watch);
    kube_client_unref(watch->collection.client);
    kube_projection_free(watch->projection);
    g_clear_error(&watch->bad_shape);
    g_free(watch->path);
    g_free(watch->version);
    g_free(watch);
}
