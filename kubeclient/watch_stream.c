#include "kubeclient/watch_stream.h"

#include "kubeclient/json/framer.h"
#include "kubeclient/json/scan.h"
#include "kubeclient/path.h"
#include "kubeclient/transport/keepalive.h"
#include "kubeclient/transport/status.h"

/* A watch's timeoutSeconds is random in this range, so that the watches are not all renewed
 * together. */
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
    KubeWatchStream *stream = data;
    stream->opened = true;
    stream->handler->opened(stream->data);
}

static void end_with_status(KubeWatchStream *stream, json_object *status)
{
    int code = json_object_get_int(kube_json_get(status, "code"));
    json_object *wait = kube_json_get(kube_json_get(status, "details"), "retryAfterSeconds");
    g_autoptr(GError) error = kube_status_error(code, status, NULL);
    KubeOutcome outcome = {.reply = {error, code, status},
                           .retry_after = wait ? json_object_get_int(wait) : -1};
    stream->handler->ended(&outcome, stream->data);
}

static void dispatch(KubeWatchStream *stream, json_object *event, GError **error)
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
        end_with_status(stream, object);
    else if (version && change != KUBE_LISTED)
        stream->handler->changed(change, object, version, stream->data);
    else if (version && g_strcmp0(type, "BOOKMARK") == 0)
        stream->handler->changed(change, NULL, version, stream->data);
    else
        kube_scan_set_error(KUBE_SCAN_MALFORMED, error);
}

static void on_received(const char *bytes, size_t length, void *data)
{
    KubeWatchStream *stream = g_rc_box_acquire(data);
    g_autoptr(GError) error = NULL;
    kube_framer_feed(stream->framer, bytes, length);
    while (stream->framer && !error) {
        json_object *event = kube_framer_next(stream->framer, &error);
        if (!event)
            break;
        dispatch(stream, event, &error);
        kube_framer_recycle(stream->framer, event);
    }
    if (error)
        stream->handler->ended(&(KubeOutcome){.reply.error = error, .retry_after = -1},
                               stream->data);
    g_rc_box_release(stream);
}

static void on_ended(const KubeOutcome *outcome, void *data)
{
    KubeWatchStream *stream = data;
    KubeOutcome own = *outcome;
    g_autoptr(GError) error = NULL;
    if (!own.reply.error && !own.abandoned && !kube_framer_finish(stream->framer, &error)) {
        error->code = KUBE_ERROR_UNREACHABLE;
        own.reply.error = error;
    }
    stream->handler->ended(&own, stream->data);
}

/* Ends a stream that has outlived its timeoutSeconds. A proxy may keep our connection open after it
 * has lost the server's. */
static gboolean on_deadline(gpointer data)
{
    KubeWatchStream *stream = data;
    stream->deadline = 0;
    stream->handler->ended(&(KubeOutcome){.abandoned = true, .retry_after = -1}, stream->data);
    return G_SOURCE_REMOVE;
}

KubeWatchStream *kube_watch_stream_new(const KubeCollection *collection, const char *version,
                                       const KubeWatchStreamHandler *handler, void *data)
{
    static const KubeTransferHandler transfer_handler = {on_opened, on_received, on_ended};
    KubeClient *client = collection->client;
    bool websocket = client->options.transport == KUBE_TRANSPORT_WEBSOCKET;
    /* HTTP/1.1 cannot probe a connection that is in use, so there the server is asked to end the
     * watch every few seconds, which proves that it is alive. */
    int seconds = websocket || client->multiplexed ? g_random_int_range(MIN_SECONDS, MAX_SECONDS)
                                                   : KUBE_PROBE_AFTER;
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

    KubeWatchStream *stream = g_rc_box_new(KubeWatchStream);
    *stream =
        (KubeWatchStream){.handler = handler,
                          .data = data,
                          .transfer = kube_transfer_new(client, &spec, &transfer_handler, stream),
                          .framer = kube_framer_new(KUBE_FRAMING_WATCH, collection->projection)};
    stream->deadline =
        g_timeout_add_seconds((guint)seconds + KUBE_REPLY_LIMIT, on_deadline, stream);
    return stream;
}

void kube_watch_stream_free(KubeWatchStream *stream)
{
    kube_transfer_free(stream->transfer);
    g_clear_handle_id(&stream->deadline, g_source_remove);
    g_clear_pointer(&stream->framer, kube_framer_free);
    g_rc_box_release(stream);
}

gint64 kube_watch_stream_current_at(const KubeWatchStream *stream)
{
    return stream->opened ? kube_transfer_alive_at(stream->transfer) : 0;
}
