#include "kubeclient/watch_stream.h"

#include "kubeclient/json/framer.h"
#include "kubeclient/json/scan.h"
#include "kubeclient/path.h"
#include "kubeclient/transport/keepalive.h"
#include "kubeclient/transport/status.h"

/* Spread out, so that the watches are not all renewed together. */
#define MIN_SECONDS 300
#define MAX_SECONDS 600

struct KubeWatchStream {
    const KubeWatchStreamHandler *handler;
    void *data;
    KubeTransfer *transfer;
    KubeFramer *framer;
    bool opened;
    guint deadline;
};

static void on_opened(void *data)
{
    KubeWatchStream *events = data;
    events->opened = true;
    events->handler->opened(events->data);
}

static void end_with_status(KubeWatchStream *events, json_object *status)
{
    int code = json_object_get_int(kube_json_get(status, "code"));
    json_object *wait = kube_json_get(kube_json_get(status, "details"), "retryAfterSeconds");
    g_autoptr(GError) error = kube_status_error(code, status, NULL);
    KubeOutcome outcome = {.reply = {error, code, status},
                           .retry_after = wait ? json_object_get_int(wait) : -1};
    events->handler->ended(&outcome, events->data);
}

static void dispatch(KubeWatchStream *events, json_object *event, GError **error)
{
    static const char *const types[] = {
        [KUBE_ADDED] = "ADDED", [KUBE_MODIFIED] = "MODIFIED", [KUBE_DELETED] = "DELETED"};
    const char *type = kube_json_text(event, "type");
    json_object *object = kube_json_get(event, "object");
    const char *version = kube_json_text(kube_json_get(object, "metadata"), "resourceVersion");
    KubeChange change = KUBE_DELETED;
    while (change != KUBE_LISTED && g_strcmp0(type, types[change]) != 0)
        change--;

    if (g_strcmp0(type, "ERROR") == 0)
        end_with_status(events, object);
    else if (version && change != KUBE_LISTED)
        events->handler->changed(change, object, version, events->data);
    else if (version && g_strcmp0(type, "BOOKMARK") == 0)
        events->handler->changed(change, NULL, version, events->data);
    else
        kube_scan_set_error(KUBE_SCAN_MALFORMED, error);
}

static void on_received(const char *bytes, size_t length, void *data)
{
    KubeWatchStream *events = g_rc_box_acquire(data);
    g_autoptr(GError) error = NULL;
    kube_framer_feed(events->framer, bytes, length);
    while (events->framer && !error) {
        g_autoptr(KubeJson) event = kube_framer_next(events->framer, &error);
        if (!event)
            break;
        dispatch(events, event, &error);
    }
    if (error)
        events->handler->ended(&(KubeOutcome){.reply.error = error, .retry_after = -1},
                               events->data);
    g_rc_box_release(events);
}

static void on_ended(const KubeOutcome *outcome, void *data)
{
    KubeWatchStream *events = data;
    KubeOutcome own = *outcome;
    g_autoptr(GError) error = NULL;
    if (!own.reply.error && !own.abandoned && !kube_framer_finish(events->framer, &error)) {
        error->code = KUBE_ERROR_UNREACHABLE;
        own.reply.error = error;
    }
    events->handler->ended(&own, events->data);
}

/* A proxy may keep up its end of a stream whose other end is gone. */
static gboolean on_deadline(gpointer data)
{
    KubeWatchStream *events = data;
    events->deadline = 0;
    events->handler->ended(&(KubeOutcome){.abandoned = true, .retry_after = -1}, events->data);
    return G_SOURCE_REMOVE;
}

KubeWatchStream *kube_watch_stream_new(const KubeCollection *collection, const char *version,
                                       const KubeWatchStreamHandler *handler, void *data)
{
    static const KubeTransferHandler transfer_handler = {on_opened, on_received, on_ended};
    KubeClient *client = collection->client;
    bool websocket = client->options.transport == KUBE_TRANSPORT_WEBSOCKET;
    /* HTTP/1.1 has no way to ask a busy connection whether it is alive, but to have it finish. */
    int seconds = websocket || client->multiplexed ? g_random_int_range(MIN_SECONDS, MAX_SECONDS)
                                                   : KUBE_ASK_AFTER;
    g_autofree char *timeout = g_strdup_printf("%d", seconds);
    g_autofree char *path = g_strdup(collection->path);
    kube_path_add_query(&path, "watch", "true");
    kube_path_add_query(&path, "resourceVersion", version);
    kube_path_add_query(&path, "allowWatchBookmarks", "true");
    kube_path_add_query(&path, "timeoutSeconds", timeout);
    KubeTransferSpec spec = {.purpose = KUBE_FOR_WATCH,
                             .path = path,
                             .accept = collection->metadata_only ? KUBE_ACCEPT_METADATA : NULL,
                             .websocket = websocket};

    KubeWatchStream *events = g_rc_box_new(KubeWatchStream);
    *events =
        (KubeWatchStream){.handler = handler,
                          .data = data,
                          .transfer = kube_transfer_new(client, &spec, &transfer_handler, events),
                          .framer = kube_framer_new(KUBE_FRAMING_WATCH, collection->projection)};
    events->deadline =
        g_timeout_add_seconds((guint)seconds + KUBE_REPLY_LIMIT, on_deadline, events);
    return events;
}

void kube_watch_stream_free(KubeWatchStream *events)
{
    kube_transfer_free(events->transfer);
    g_clear_handle_id(&events->deadline, g_source_remove);
    g_clear_pointer(&events->framer, kube_framer_free);
    g_rc_box_release(events);
}

gint64 kube_watch_stream_current_at(const KubeWatchStream *events)
{
    return events->opened ? kube_transfer_heard(events->transfer) : 0;
}
