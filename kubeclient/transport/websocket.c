#include "kubeclient/transport/websocket.h"

#include "kubeclient/transport/descriptors.h"
#include "kubeclient/transport/tunnel.h"
#include "kubeclient/transport/websocket_pool.h"

#include <glib-unix.h>
#include <poll.h>
#include <string.h>

#define MAX_BACKLOG ((size_t)256 * 1024)
#define READ_BYTES 65536
#define REQUEST_START "GET /"

/* The main loop polls the socket, and passes on to libwebsockets what it is ready for. That
 * library's timers never run: liveness.c keeps the time. */
typedef struct {
    KubeRoundTrip *round_trip;
    KubeWebSocketPool *pool;
    struct lws *socket; /* NULL once it is closed */
    KubeTunnel *tunnel; /* until the proxy has opened it */
    guint source;
    GPtrArray *headers;
    bool wants_ping, may_write, paused;
} Wire;

const char *kube_websocket_obstacle(const KubeCluster *cluster)
{
    const char *proxy = cluster->proxy.url;
    if (proxy && g_str_has_prefix(proxy, "socks"))
        return "libwebsockets cannot go through a SOCKS5 proxy";
    if (proxy && g_str_has_prefix(proxy, "https"))
        return "libwebsockets cannot go through an HTTPS proxy";
    return NULL;
}

/* Our request, with the headers of libwebsockets' `builder` that ask for the upgrade. */
static GString *compose_request(const Wire *wire, const char *builder)
{
    const KubeCluster *cluster = &wire->round_trip->client->config->cluster;
    GString *request = g_string_new(NULL);
    /* The server refuses an upgrade that has no Origin. */
    g_string_printf(request, "GET %s%s HTTP/1.1\r\nHost: %s\r\nOrigin: %s://%s\r\n",
                    cluster->prefix, wire->round_trip->spec->path, cluster->authority,
                    cluster->tls ? "https" : "http", cluster->authority);
    g_auto(GStrv) lines = g_strsplit(builder, "\r\n", -1);
    for (char **line = lines + 1; *line && **line; line++)
        if (!g_str_has_prefix(*line, "Host:"))
            g_string_append_printf(request, "%s\r\n", *line);
    for (guint i = 0; i < wire->headers->len; i++)
        g_string_append_printf(request, "%s\r\n", (char *)wire->headers->pdata[i]);
    return request;
}

/* libwebsockets 4.1 cuts a long path, Host or Origin short. So it drafts the request with
 * placeholders, and the draft, which ends at *end, is replaced. */
static int write_request(const Wire *wire, char **end, size_t room)
{
    char *start = *end - strlen(REQUEST_START);
    while (memcmp(start, REQUEST_START, strlen(REQUEST_START)) != 0)
        start--;
    g_autofree char *builder = g_strndup(start, (gsize)(*end - start));
    g_autoptr(GString) request = compose_request(wire, builder);
    if (request->len >= room) {
        kube_round_trip_finish(
            wire->round_trip, g_error_new(KUBE_ERROR, KUBE_ERROR_LIMIT,
                                          "a request of %zu bytes is too long for a WebSocket; try "
                                          "--transport=http",
                                          request->len));
        return -1;
    }
    *end = g_stpcpy(start, request->str);
    wire->round_trip->sent = true;
    return 0;
}

/* How proxies answer that strip an upgrade, or know of none. */
static bool is_no_websocket(int status)
{
    return status < 300 || status == 400 || status == 405 || status == 426 || status == 501;
}

/* Any other refused upgrade is an ordinary HTTP error, although libwebsockets drops its body. */
static void note_reply(const Wire *wire, struct lws *socket)
{
    int status = (int)lws_http_client_http_response(socket);
    char value[32];
    if (status < HTTP_STATUS_OK)
        return;
    if (is_no_websocket(status)) {
        kube_round_trip_finish(
            wire->round_trip, g_error_new(KUBE_ERROR, KUBE_ERROR_SERVER,
                                          "the server, or a proxy in front of it, would not open a "
                                          "WebSocket (HTTP %d); try --transport=http",
                                          status));
        return;
    }
    if (lws_hdr_copy(socket, value, sizeof value, WSI_TOKEN_HTTP_RETRY_AFTER) > 0)
        kube_round_trip_note_header(wire->round_trip, "Retry-After", value);
    kube_round_trip_note_status(wire->round_trip, status);
    kube_round_trip_finish(wire->round_trip, NULL);
}

static void note_failure(Wire *wire, const char *reason)
{
    KubeRoundTrip *round_trip = wire->round_trip;
    if (round_trip->finished)
        return;
    /* The next attempt then starts with a request by libcurl, which finds the address afresh and
     * names a bad certificate as such. */
    round_trip->client->located = false;
    g_autofree char *whole = g_strconcat("the WebSocket failed: ", reason, NULL);
    kube_round_trip_finish(round_trip, kube_round_trip_unreachable(round_trip, whole));
}

static int send_ping(Wire *wire)
{
    unsigned char frame[LWS_PRE + 1] = {0};
    if (!wire->wants_ping)
        return 0;
    wire->wants_ping = false;
    return lws_write(wire->socket, frame + LWS_PRE, 1, LWS_WRITE_PING) < 0 ? -1 : 0;
}

static int on_event(struct lws *socket, enum lws_callback_reasons reason, void *user, void *in,
                    size_t length)
{
    Wire *wire = user;
    if (!wire)
        return 0;
    switch (reason) {
    case LWS_CALLBACK_CLIENT_APPEND_HANDSHAKE_HEADER:
        return write_request(wire, in, length);
    case LWS_CALLBACK_ESTABLISHED_CLIENT_HTTP:
        note_reply(wire, socket);
        break;
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
        note_failure(wire, in ? in : "no reason given");
        break;
    case LWS_CALLBACK_CLIENT_ESTABLISHED:
        kube_round_trip_note_status(wire->round_trip, HTTP_STATUS_OK);
        break;
    case LWS_CALLBACK_CLIENT_RECEIVE:
        kube_round_trip_note_bytes(wire->round_trip, in, length);
        break;
    case LWS_CALLBACK_CLIENT_RECEIVE_PONG:
        kube_round_trip_note_life(wire->round_trip);
        break;
    case LWS_CALLBACK_CLIENT_WRITEABLE:
        return send_ping(wire);
    case LWS_CALLBACK_WS_PEER_INITIATED_CLOSE:
        kube_round_trip_note_life(wire->round_trip);
        kube_round_trip_finish(wire->round_trip, NULL);
        break;
    case LWS_CALLBACK_WSI_DESTROY:
        wire->socket = NULL;
        break;
    default:
        break;
    }
    return 0;
}

static void close_socket(Wire *wire)
{
    g_clear_handle_id(&wire->source, g_source_remove);
    struct lws *socket = g_steal_pointer(&wire->socket);
    if (!socket)
        return;
    lws_set_wsi_user(socket, NULL);
    lws_set_timeout(socket, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_SYNC);
}

/* Whether libwebsockets has read more than it has handed over. */
static bool has_buffered_input(const Wire *wire)
{
    return lws_service_adjust_timeout(kube_websocket_pool_context(wire->pool), 1, 0) == 0;
}

/* Stock builds do not say when they want to write, so they are offered a turn after each read. */
static void serve(Wire *wire, int descriptor, GIOCondition ready)
{
    struct lws_pollfd event = {descriptor, POLLIN | POLLOUT, (short)ready};
    lws_service_fd(kube_websocket_pool_context(wire->pool), &event);
    wire->may_write = ready & G_IO_IN || (wire->socket && lws_send_pipe_choked(wire->socket));
}

/* Until it is served, libwebsockets takes the socket for one that is still connecting. */
static void advance_tunnel(Wire *wire, int descriptor)
{
    g_autoptr(GError) error = NULL;
    if (kube_tunnel_advance(wire->tunnel, descriptor, &error))
        g_clear_pointer(&wire->tunnel, kube_tunnel_free);
    else if (error)
        note_failure(wire, error->message);
}

static void poll_socket(Wire *wire);

static gboolean on_ready(int descriptor, GIOCondition ready, gpointer data)
{
    Wire *wire = data;
    if (wire->tunnel)
        advance_tunnel(wire, descriptor);
    else
        serve(wire, descriptor,
              wire->round_trip->status && has_buffered_input(wire) ? ready | G_IO_IN : ready);
    wire->paused = kube_recv_buffer_backlog(wire->round_trip->buffer) > MAX_BACKLOG;
    poll_socket(wire);
    return G_SOURCE_REMOVE;
}

static GIOCondition awaited(const Wire *wire)
{
    if (wire->tunnel)
        return kube_tunnel_condition(wire->tunnel);
    return wire->may_write ? G_IO_IN | G_IO_OUT : G_IO_IN;
}

static void poll_socket(Wire *wire)
{
    g_clear_handle_id(&wire->source, g_source_remove);
    if (!wire->socket)
        note_failure(wire, "it was cut");
    if (wire->round_trip->finished)
        close_socket(wire);
    else if (!wire->paused)
        wire->source = g_unix_fd_add_full(KUBE_PRIORITY, lws_get_socket_fd(wire->socket),
                                          awaited(wire), on_ready, wire, NULL);
}

static void ping(void *data)
{
    Wire *wire = data;
    wire->wants_ping = wire->may_write = true;
    if (wire->socket)
        lws_callback_on_writable(wire->socket);
    poll_socket(wire);
}

static void resume(void *data)
{
    Wire *wire = data;
    if (!wire->paused)
        return;
    wire->paused = false;
    poll_socket(wire);
}

static void close_wire(void *data)
{
    Wire *wire = data;
    close_socket(wire);
    g_clear_pointer(&wire->tunnel, kube_tunnel_free);
    g_clear_pointer(&wire->pool, kube_websocket_pool_leave);
    g_ptr_array_unref(wire->headers);
    g_free(wire);
}

static void connect_socket(Wire *wire)
{
    const KubeRoundTrip *round_trip = wire->round_trip;
    const KubeCluster *cluster = &round_trip->client->config->cluster;
    /* The TLS context announces and checks the name, and by better rules. */
    int tls_flags = LCCSCF_USE_SSL | LCCSCF_SKIP_SERVER_CERT_HOSTNAME_CHECK;
    struct lws_client_connect_info info = {
        .context = kube_websocket_pool_context(wire->pool),
        .address = round_trip->client->address,
        .port = cluster->proxy.url ? cluster->proxy.port : cluster->port,
        .ssl_connection = (cluster->tls ? tls_flags : 0) | LCCSCF_HTTP_NO_FOLLOW_REDIRECT,
        .path = "/",
        .host = "draft",
        .protocol = round_trip->spec->purpose == KUBE_FOR_LOG ? "binary.k8s.io" : NULL,
        .local_protocol_name = "kube",
        .alpn = "http/1.1",
        .userdata = wire,
    };
    if (cluster->proxy.url)
        wire->tunnel = kube_tunnel_new(cluster);
    wire->socket = lws_client_connect_via_info(&info);
    if (!wire->socket)
        note_failure(wire, "no connection");
    poll_socket(wire);
}

static bool check_address(G_GNUC_UNUSED const char *address, G_GNUC_UNUSED GError **error)
{
#ifndef LWS_WITH_IPV6
    if (strchr(address, ':'))
        return kube_setting_fail(error, "this system's libwebsockets was built without IPv6; use "
                                        "--transport=http");
#endif
    return true;
}

void kube_websocket_open(KubeRoundTrip *round_trip)
{
    static const KubeWireType type = {close_wire, ping, resume};
    static const struct lws_protocols protocols[] = {
        {.name = "kube", .callback = on_event, .rx_buffer_size = READ_BYTES}, {0}};
    Wire *wire = g_new(Wire, 1);
    *wire = (Wire){.round_trip = round_trip,
                   .headers = kube_round_trip_headers(round_trip),
                   .may_write = true};
    round_trip->wire = wire;
    round_trip->wire_type = &type;

    /* libwebsockets does not say when it fails for lack of descriptors. */
    GError *error = NULL;
    if (check_address(round_trip->client->address, &error) && kube_check_descriptors(&error))
        wire->pool = kube_websocket_pool_join(round_trip->client, protocols, &error);
    if (wire->pool)
        connect_socket(wire);
    else
        kube_round_trip_finish(round_trip, error);
}
