#include "kubeclient/transport/websocket_pool.h"

#include "kubeclient/config/tls.h"

/* The sockets in one context are limited, because its tables have a fixed size and are searched
 * linearly. */
#define MAX_SOCKETS 100
#define OWN_DESCRIPTORS 8
/* The buffer must hold the whole request, and a token can take many kilobytes. */
#define BUFFER_BYTES 65536
#define HEADER_BYTES 16384

struct KubeWebSocketPool {
    KubeClient *client;
    unsigned generation; /* of the credentials in `tls` */
    SSL_CTX *tls;
    struct lws_context *context;
    int sockets;
};

/* Creates a context without an event loop option. libwebsockets would load the loop as a plugin,
 * and from 4.2 on it looks for plugins in the current directory, which is unsafe. */
static struct lws_context *create_context(const struct lws_protocols *protocols, SSL_CTX *tls)
{
    struct lws_context_creation_info info = {
        .port = CONTEXT_PORT_NO_LISTEN,
        .protocols = protocols,
        .options = tls ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0,
        .provided_client_ssl_ctx = tls,
        .http_proxy_address = "", /* NULL would have it read http_proxy. */
        .pt_serv_buf_size = BUFFER_BYTES,
        .max_http_header_data = HEADER_BYTES,
        .fd_limit_per_thread = MAX_SOCKETS + OWN_DESCRIPTORS,
        .gid = -1,
        .uid = -1,
    };
    lws_set_log_level(0, NULL);
    return lws_create_context(&info);
}

static KubeWebSocketPool *pool_new(KubeClient *client, const struct lws_protocols *protocols,
                                   GError **error)
{
    const KubeCluster *cluster = &client->config->cluster;
    const KubeCredentials *credentials = &client->credentials;
    SSL_CTX *tls = NULL;
    if (cluster->tls) {
        tls = kube_tls_context_new(cluster, credentials->certificate, credentials->key, error);
        if (!tls)
            return NULL;
    }
    struct lws_context *context = create_context(protocols, tls);
    if (!context) {
        SSL_CTX_free(tls);
        kube_setting_fail(error, "libwebsockets cannot start; use --transport=http");
        return NULL;
    }
    KubeWebSocketPool *pool = g_new(KubeWebSocketPool, 1);
    *pool = (KubeWebSocketPool){client, credentials->generation, tls, context};
    return pool;
}

KubeWebSocketPool *kube_websocket_pool_join(KubeClient *client,
                                            const struct lws_protocols *protocols, GError **error)
{
    KubeWebSocketPool *pool = client->websocket_pool;
    if (!pool || pool->sockets == MAX_SOCKETS || pool->generation != client->credentials.generation)
        pool = client->websocket_pool = pool_new(client, protocols, error);
    if (pool)
        pool->sockets++;
    return pool;
}

void kube_websocket_pool_leave(KubeWebSocketPool *pool)
{
    if (--pool->sockets > 0)
        return;
    if (pool->client->websocket_pool == pool)
        pool->client->websocket_pool = NULL;
    lws_context_destroy(pool->context);
    SSL_CTX_free(pool->tls);
    g_free(pool);
}

struct lws_context *kube_websocket_pool_context(const KubeWebSocketPool *pool)
{
    return pool->context;
}
