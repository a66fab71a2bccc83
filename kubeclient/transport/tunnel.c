#include "kubeclient/transport/tunnel.h"

#include "kubeclient/config/cluster.h"
#include "kubeclient/error.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define MAX_REPLY_BYTES 65536

struct KubeTunnel {
    GString *unsent, *reply;
};

static void append_login(GString *request, const KubeProxy *proxy)
{
    g_autofree char *pair = g_strconcat(proxy->user, ":", proxy->password, NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
    g_string_append_printf(request, "Proxy-Authorization: Basic %s\r\n", encoded);
}

KubeTunnel *kube_tunnel_new(const KubeCluster *cluster)
{
    KubeTunnel *tunnel = g_new(KubeTunnel, 1);
    *tunnel = (KubeTunnel){g_string_new(NULL), g_string_new(NULL)};
    g_autofree char *host = kube_bracketed(cluster->host);
    g_string_printf(tunnel->unsent, "CONNECT %s:%d HTTP/1.1\r\nHost: %s:%d\r\n", host,
                    cluster->port, host, cluster->port);
    if (cluster->proxy.user)
        append_login(tunnel->unsent, &cluster->proxy);
    g_string_append(tunnel->unsent, "\r\n");
    return tunnel;
}

void kube_tunnel_free(KubeTunnel *tunnel)
{
    g_string_free(tunnel->unsent, TRUE);
    g_string_free(tunnel->reply, TRUE);
    g_free(tunnel);
}

GIOCondition kube_tunnel_condition(const KubeTunnel *tunnel)
{
    return tunnel->unsent->len > 0 ? G_IO_OUT : G_IO_IN;
}

static bool fail(GError **error, const char *reason)
{
    g_set_error_literal(error, KUBE_ERROR, KUBE_ERROR_UNREACHABLE, reason);
    return false;
}

/* Sends more of the CONNECT request, or reads more of the reply. The server never sends first, so
 * every byte read here is the proxy's. */
static ssize_t send_or_receive(KubeTunnel *tunnel, int socket)
{
    char bytes[4096];
    bool sending = tunnel->unsent->len > 0;
    ssize_t count = sending ? write(socket, tunnel->unsent->str, tunnel->unsent->len)
                            : read(socket, bytes, sizeof bytes);
    if (count > 0 && sending)
        g_string_erase(tunnel->unsent, 0, count);
    else if (count > 0)
        g_string_append_len(tunnel->reply, bytes, count);
    return count;
}

static bool check_status(const char *reply, GError **error)
{
    if (!g_regex_match_simple("^HTTP/1\\.[01] [0-9]{3}", reply, G_REGEX_RAW, 0))
        return fail(error, "the proxy did not answer in HTTP");
    const char *status = strchr(reply, ' ') + 1;
    if (*status != '2')
        g_set_error(error, KUBE_ERROR, KUBE_ERROR_UNREACHABLE,
                    "the proxy refused a tunnel with HTTP %.3s", status);
    return *status == '2';
}

bool kube_tunnel_advance(KubeTunnel *tunnel, int socket, GError **error)
{
    ssize_t count = send_or_receive(tunnel, socket);
    if (count < 0 && errno != EAGAIN && errno != EINTR)
        return fail(error, g_strerror(errno));
    if (count == 0)
        return fail(error, "the proxy closed the connection");
    if (tunnel->reply->len > MAX_REPLY_BYTES)
        return fail(error, "the proxy's reply is over the limit of 64 KiB");
    const char *reply = tunnel->reply->str;
    return (strstr(reply, "\n\r\n") || strstr(reply, "\n\n")) && check_status(reply, error);
}
