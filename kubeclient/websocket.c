#include "kubeclient/websocket.h"

#include "kubeclient/liveness.h"
#include "kubeclient/tls.h"

#include <libwebsockets.h>
#include <string.h>

#define MAX_BACKLOG ((size_t)256 * 1024)
/* Also holds the whole request, and tokens run to many kilobytes. */
#define BUFFER_BYTES 65536
#define HEADER_BYTES 16384
/* Given more, libwebsockets drops the proxy and connects directly. */
#define MAX_PROXY_LOGIN 90

/* Each has a libwebsockets context to itself, which ties certificates to the one connection and
 * lets it close without a handshake. */
typedef struct {
    KubeExchange *exchange;
    KubeConfig *config; /* which `tls` borrows, and may outlive the client by a turn */
    GMainLoop *loop;    /* never run: it tells libwebsockets which main context to join */
    struct lws_context *context;
    struct lws *socket;
    SSL_CTX *tls;
    GPtrArray *headers;
    bool wants_ping, paused;
} Wire;

const char *kube_websocket_obstacle(const KubeCluster *cluster)
{
#ifdef LWS_WITH_GLIB
    const KubeProxy *proxy = &cluster->proxy;
    if (!proxy->url)
        return NULL;
    if (g_str_has_prefix(proxy->url, "socks"))
        return "libwebsockets cannot go through a SOCKS5 proxy";
    if (g_str_has_prefix(proxy->url, "https"))
        return "libwebsockets cannot go through an HTTPS proxy";
    if (proxy->user && strlen(proxy->user) + strlen(proxy->password) > MAX_PROXY_LOGIN)
        return "libwebsockets cannot send a proxy so long a user name and password";
    return NULL;
#else
    (void)cluster;
    return "this system's libwebsockets was built without GLib support";
#endif
}

static int append_headers(const Wire *wire, char **at, size_t room)
{
    for (guint i = 0; i < wire->headers->len; i++) {
        size_t length = (size_t)g_snprintf(*at, room, "%s\r\n", (char *)wire->headers->pdata[i]);
        if (length >= room)
            return -1;
        *at += length;
        room -= length;
    }
    wire->exchange->sent = true;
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
        kube_exchange_finish(wire->exchange,
                             g_error_new(KUBE_ERROR, KUBE_ERROR_SERVER,
                                         "the server, or a proxy in front of it, would not open a "
                                         "WebSocket (HTTP %d); try --transport=http",
                                         status));
        return;
    }
    if (lws_hdr_copy(socket, value, sizeof value, WSI_TOKEN_HTTP_RETRY_AFTER) > 0)
        kube_exchange_note_header(wire->exchange, "Retry-After", value);
    kube_exchange_note_status(wire->exchange, status);
    kube_exchange_finish(wire->exchange, NULL);
}

static void note_failure(Wire *wire, const char *reason)
{
    KubeExchange *exchange = wire->exchange;
    if (exchange->finished)
        return;
    /* The next attempt then starts with a request by libcurl, which finds the address afresh and
     * names a bad certificate as such. */
    exchange->client->located = false;
    g_autofree char *whole = g_strconcat("the WebSocket failed: ", reason, NULL);
    kube_exchange_finish(exchange, kube_exchange_unreachable(exchange, whole));
}

static void receive(Wire *wire, const void *bytes, size_t length)
{
    kube_exchange_note_bytes(wire->exchange, bytes, length);
    if (!wire->paused && kube_inbox_backlog(wire->exchange->inbox) > MAX_BACKLOG) {
        wire->paused = true;
        lws_rx_flow_control(wire->socket, 0);
    }
}

static int send_ping(Wire *wire)
{
    unsigned char frame[LWS_PRE + 1] = {0};
    if (!wire->wants_ping)
        return 0;
    wire->wants_ping = false;
    return lws_write(wire->socket, frame + LWS_PRE, 1, LWS_WRITE_PING) < 0 ? -1 : 0;
}

static int on_event(struct lws *socket, enum lws_callback_reasons reason, G_GNUC_UNUSED void *user,
                    void *in, size_t length)
{
    Wire *wire = socket ? lws_context_user(lws_get_context(socket)) : NULL;
    if (!wire || !wire->exchange)
        return 0;
    switch (reason) {
    case LWS_CALLBACK_CLIENT_APPEND_HANDSHAKE_HEADER:
        return append_headers(wire, in, length);
    case LWS_CALLBACK_ESTABLISHED_CLIENT_HTTP:
        note_reply(wire, socket);
        break;
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
        note_failure(wire, in ? in : "no reason given");
        break;
    case LWS_CALLBACK_CLIENT_ESTABLISHED:
        wire->socket = socket;
        kube_exchange_note_status(wire->exchange, HTTP_STATUS_OK);
        break;
    case LWS_CALLBACK_CLIENT_RECEIVE:
        receive(wire, in, length);
        break;
    case LWS_CALLBACK_CLIENT_RECEIVE_PONG:
        kube_exchange_note_life(wire->exchange);
        break;
    case LWS_CALLBACK_CLIENT_WRITEABLE:
        return send_ping(wire);
    case LWS_CALLBACK_WS_PEER_INITIATED_CLOSE:
        kube_exchange_note_life(wire->exchange);
        kube_exchange_finish(wire->exchange, NULL);
        break;
    case LWS_CALLBACK_CLIENT_CLOSED:
    case LWS_CALLBACK_WSI_DESTROY:
        if (socket == wire->socket) {
            wire->socket = NULL;
            note_failure(wire, "it was cut");
        }
        break;
    default:
        break;
    }
    return 0;
}

static void ping(void *data)
{
    Wire *wire = data;
    wire->wants_ping = true;
    if (wire->socket)
        lws_callback_on_writable(wire->socket);
}

static void resume(void *data)
{
    Wire *wire = data;
    if (wire->paused && wire->socket)
        lws_rx_flow_control(wire->socket, LWS_RXFLOW_REASON_APPLIES_ENABLE |
                                              LWS_RXFLOW_REASON_USER_BOOL |
                                              LWS_RXFLOW_REASON_FLAG_PROCESS_NOW);
    wire->paused = false;
}

static gboolean destroy_wire(gpointer data)
{
    Wire *wire = data;
    if (wire->context)
        lws_context_destroy(wire->context);
    /* On a foreign loop the first call only closes; the second frees, and clears the pointer. */
    if (wire->context)
        lws_context_destroy(wire->context);
    SSL_CTX_free(wire->tls);
    kube_config_unref(wire->config);
    g_main_loop_unref(wire->loop);
    g_ptr_array_unref(wire->headers);
    g_free(wire);
    return G_SOURCE_REMOVE;
}

/* Destroying the last context unloads the plugin that holds its sources' functions. That must wait
 * for a turn of the loop in which none of them is about to be dispatched. */
static void close_wire(void *data)
{
    Wire *wire = data;
    wire->exchange = NULL;
    g_idle_add_full(G_PRIORITY_HIGH, destroy_wire, wire, NULL);
}

/* As libwebsockets writes it. Being empty, not NULL, keeps it from reading http_proxy. */
static char *proxy_setting(const KubeClient *client)
{
    const KubeProxy *proxy = &client->config->cluster.proxy;
    if (!proxy->url)
        return g_strdup("");
    g_autofree char *address = kube_bracketed(client->address);
    if (!proxy->user)
        return g_strdup_printf("%s:%d", address, proxy->port);
    return g_strdup_printf("%s:%s@%s:%d", proxy->user, proxy->password, address, proxy->port);
}

static void create_context(Wire *wire)
{
    static const struct lws_protocols protocols[] = {
        {.name = "kube", .callback = on_event, .rx_buffer_size = BUFFER_BYTES}, {0}};
    g_autofree char *proxy = proxy_setting(wire->exchange->client);
    struct lws_context_creation_info info = {
        .port = CONTEXT_PORT_NO_LISTEN,
        .protocols = protocols,
        .options = LWS_SERVER_OPTION_GLIB | LWS_SERVER_OPTION_JUST_USE_RAW_ORIGIN |
                   (wire->tls ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0),
        .foreign_loops = (void **)&wire->loop,
        .pcontext = &wire->context,
        .user = wire,
        .provided_client_ssl_ctx = wire->tls,
        .http_proxy_address = proxy,
        .pt_serv_buf_size = BUFFER_BYTES,
        .max_http_header_data = HEADER_BYTES,
        .fd_limit_per_thread = 8,
        .timeout_secs = KUBE_CONNECT_LIMIT,
        .gid = -1,
        .uid = -1,
    };
    lws_set_log_level(0, NULL);
    wire->context = lws_create_context(&info);
}

static void connect_socket(Wire *wire)
{
    const KubeExchange *exchange = wire->exchange;
    const KubeCluster *cluster = &exchange->client->config->cluster;
    g_autofree char *path = g_strconcat(cluster->prefix, exchange->spec->path, NULL);
    g_autofree char *host = kube_bracketed(cluster->host);
    /* The server refuses an upgrade that has no Origin. */
    g_autofree char *origin =
        g_strconcat(cluster->tls ? "https://" : "http://", cluster->authority, NULL);
    /* The TLS context checks the name, and by better rules. */
    int tls_flags = LCCSCF_USE_SSL | LCCSCF_SKIP_SERVER_CERT_HOSTNAME_CHECK;
    struct lws_client_connect_info info = {
        .context = wire->context,
        .address = cluster->proxy.url ? host : exchange->client->address,
        .port = cluster->port,
        .ssl_connection = (cluster->tls ? tls_flags : 0) | LCCSCF_HTTP_NO_FOLLOW_REDIRECT,
        .path = path,
        .host = cluster->authority,
        .origin = origin,
        .protocol = exchange->spec->purpose == KUBE_FOR_LOG ? "binary.k8s.io" : NULL,
        .local_protocol_name = "kube",
        .alpn = "http/1.1",
    };
    if (!lws_client_connect_via_info(&info))
        note_failure(wire, "no connection");
}

void kube_websocket_open(KubeExchange *exchange)
{
    static const KubeWireType type = {close_wire, ping, resume};
    const KubeClient *client = exchange->client;
    Wire *wire = g_new(Wire, 1);
    *wire = (Wire){.exchange = exchange,
                   .config = kube_config_ref(client->config),
                   .loop = g_main_loop_new(NULL, FALSE),
                   .headers = kube_exchange_headers(exchange)};
    exchange->wire = wire;
    exchange->wire_type = &type;

    GError *error = NULL;
    if (client->config->cluster.tls)
        wire->tls = kube_tls_context_new(&client->config->cluster, client->credentials.certificate,
                                         client->credentials.key, &error);
    if (!error)
        create_context(wire);
    if (wire->context)
        connect_socket(wire);
    else if (!error)
        kube_setting_fail(&error, "libwebsockets cannot start; install its GLib plugin "
                                  "(libwebsockets-evlib-glib), or use --transport=http");
    if (error)
        kube_exchange_finish(exchange, error);
}
