#include "kubeclient/config/proxy.h"

#include <arpa/inet.h>
#include <string.h>

typedef struct {
    guint8 bytes[sizeof(struct in6_addr)];
    size_t size; /* 0 for a text that is no IP address */
} Address;

static Address parse_address(const char *text)
{
    Address address = {0};
    if (inet_pton(AF_INET, text, address.bytes) == 1)
        address.size = sizeof(struct in_addr);
    else if (inet_pton(AF_INET6, text, address.bytes) == 1)
        address.size = sizeof(struct in6_addr);
    return address;
}

static const char *variable(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    const char *value = kube_setting(g_getenv(name), NULL, NULL);
    return value ? value : kube_setting(g_getenv(lower), NULL, NULL);
}

/* The NO_PROXY entry "example.com" covers that domain and its subdomains. ".example.com" and
 * "*.example.com" cover only the subdomains. */
static bool covers_name(const char *pattern, const char *host)
{
    if (g_str_has_prefix(pattern, "*."))
        pattern++;
    g_autofree char *suffix = g_strconcat(*pattern == '.' ? "" : ".", pattern, NULL);
    return strcmp(host, pattern) == 0 || g_str_has_suffix(host, suffix);
}

/* Whether `pattern`, an IP address or a CIDR range, covers the address. As in Go, 10.1.2.3/8 stands
 * for 10.0.0.0/8. */
static bool covers_address(const char *pattern, const Address *address)
{
    g_auto(GStrv) parts = g_strsplit(pattern, "/", 2);
    Address base = parse_address(*parts ? *parts : "");
    guint64 bits = 8 * address->size;
    if (!base.size || base.size != address->size ||
        (parts[1] && !g_ascii_string_to_unsigned(parts[1], 10, 0, bits, &bits, NULL)))
        return false;
    const guint8 *ours = address->bytes, *theirs = base.bytes;
    size_t whole = bits / 8;
    return memcmp(ours, theirs, whole) == 0 &&
           (bits % 8 == 0 || (ours[whole] ^ theirs[whole]) >> (8 - bits % 8) == 0);
}

static bool covers(const char *item, const char *host, const Address *address, int port)
{
    if (strcmp(item, "*") == 0 || covers_address(item, address))
        return true;
    g_autofree char *reference = g_strconcat("//", item, NULL);
    g_autofree char *pattern = NULL;
    int only_port = -1;
    if (strchr(item, '/') || !g_uri_split(reference, G_URI_FLAGS_NONE, NULL, NULL, &pattern,
                                          &only_port, NULL, NULL, NULL, NULL))
        return false;
    if (!pattern || !*pattern || (only_port >= 0 && only_port != port))
        return false;
    return address->size ? covers_address(pattern, address) : covers_name(pattern, host);
}

static bool is_exempt(const KubeCluster *cluster)
{
    g_autofree char *host = g_ascii_strdown(cluster->host, -1);
    Address address = parse_address(host);
    if (strcmp(host, "localhost") == 0 || covers_address("127.0.0.0/8", &address) ||
        covers_address("::1", &address))
        return true;
    const char *exemptions = variable("NO_PROXY");
    g_autofree char *list = g_ascii_strdown(exemptions ? exemptions : "", -1);
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    for (char **item = items; *item; item++)
        if (covers(g_strstrip(*item), host, &address, cluster->port))
            return true;
    return false;
}

static char *unescape(const char *text)
{
    char *plain = g_uri_unescape_string(text, NULL);
    return plain ? plain : g_strdup(text);
}

static void read_login(KubeProxy *proxy, const char *login)
{
    if (!login || !*login)
        return;
    g_auto(GStrv) parts = g_strsplit(login, ":", 2);
    proxy->user = unescape(parts[0]);
    proxy->password = unescape(parts[1] ? parts[1] : "");
}

bool kube_proxy_choose(const KubeCluster *cluster, KubeProxy *proxy, GError **error)
{
    static const char *const schemes[] = {"http", "https", "socks5", "socks5h", NULL};
    const char *source = "proxy-url";
    const char *text = cluster->proxy_url;
    if (!text) {
        source = cluster->tls ? "HTTPS_PROXY" : "HTTP_PROXY";
        text = variable(source);
        if (!text || is_exempt(cluster))
            return true;
    }
    g_autofree char *whole = g_strconcat(strstr(text, "://") ? "" : "http://", text, NULL);
    g_autoptr(GUri) uri = g_uri_parse(whole, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    if (!host || !*host || !g_strv_contains(schemes, g_uri_get_scheme(uri)))
        return kube_setting_fail(error,
                                 "%s is not a proxy's URL; write it as http://HOST:PORT, "
                                 "https://HOST:PORT or socks5://HOST:PORT",
                                 source);

    /* Go lets a SOCKS proxy resolve names, which libcurl calls socks5h. */
    const char *scheme = g_uri_get_scheme(uri);
    bool socks = g_str_has_prefix(scheme, "socks");
    int port = g_uri_get_port(uri);
    if (port < 0 && socks)
        port = 1080;
    else if (port < 0)
        port = strcmp(scheme, "https") == 0 ? 443 : 80;
    proxy->url = g_uri_join(G_URI_FLAGS_ENCODED, socks ? "socks5h" : scheme, NULL, host, port, "",
                            NULL, NULL);
    proxy->port = port;
    read_login(proxy, g_uri_get_userinfo(uri));
    /* Refuse a login with a control character: libcurl would ignore the proxy and connect
     * directly. */
    if (proxy->user &&
        !(kube_setting_fits_header(proxy->user) && kube_setting_fits_header(proxy->password)))
        return kube_setting_fail(
            error, "the login in %s holds a line break or a control character; remove it", source);
    return true;
}

void kube_proxy_clear(KubeProxy *proxy)
{
    g_free(proxy->url);
    g_free(proxy->user);
    g_free(proxy->password);
}
