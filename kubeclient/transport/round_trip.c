#include "kubeclient/transport/round_trip.h"

#include "kubeclient/transport/http.h"
#include "kubeclient/transport/keepalive.h"
#include "kubeclient/transport/transfer.h"
#include "kubeclient/transport/websocket.h"

/* The date in a slower reply may be old: the process may have been suspended meanwhile. */
#define PROMPT_REPLY (2 * G_TIME_SPAN_SECOND)

const KubeTransferSpec KUBE_PROBE = {.path = "/version"};

const char *kube_method_name(KubeMethod method)
{
    static const char *const names[] = {
        [KUBE_GET] = "GET", [KUBE_PATCH] = "PATCH", [KUBE_POST] = "POST"};
    return names[method];
}

KubeExchange *kube_exchange_new(KubeClient *client, const KubeTransferSpec *spec, KubePool *pool)
{
    KubeExchange *exchange = g_new(KubeExchange, 1);
    *exchange = (KubeExchange){.client = client,
                               .spec = spec,
                               .pool = pool,
                               .generation = client->credentials.generation,
                               .started = g_get_monotonic_time(),
                               .retry_after = -1,
                               .inbox = kube_inbox_new()};
    g_queue_push_tail(&client->exchanges, exchange);
    kube_liveness_start(client);
    if (spec != &KUBE_PROBE)
        kube_client_log(client, "%s %s%s%s", kube_method_name(spec->method),
                        client->config->cluster.url, spec->path,
                        spec->websocket ? " (WebSocket)" : "");
    if (spec->websocket)
        kube_websocket_open(exchange);
    else
        kube_http_open(exchange);
    return exchange;
}

void kube_exchange_free(KubeExchange *exchange)
{
    exchange->wire_type->close(exchange->wire);
    g_queue_remove(&exchange->client->exchanges, exchange);
    kube_inbox_free(exchange->inbox);
    g_clear_error(&exchange->error);
    g_free(exchange);
}

GPtrArray *kube_exchange_headers(const KubeExchange *exchange)
{
    const KubeClient *client = exchange->client;
    const char *accept = exchange->spec->accept;
    GPtrArray *headers = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(headers, g_strconcat("Accept: ", accept ? accept : "application/json", NULL));
    if (client->user_agent)
        g_ptr_array_add(headers, g_strconcat("User-Agent: ", client->user_agent, NULL));
    kube_credentials_add_headers(&client->credentials, headers);
    return headers;
}

void kube_exchange_note_life(KubeExchange *exchange)
{
    exchange->silence = 0;
    if (!kube_liveness_overslept(exchange->client))
        exchange->heard = kube_steady_time();
}

void kube_exchange_note_header(KubeExchange *exchange, const char *name, const char *value)
{
    gint64 seconds = 0;
    if (g_ascii_strcasecmp(name, "Warning") == 0) {
        kube_client_note_warning(exchange->client, value);
    } else if (g_ascii_strcasecmp(name, "Content-Encoding") == 0) {
        if (g_ascii_strcasecmp(value, "gzip") == 0)
            kube_inbox_expect_gzip(exchange->inbox);
    } else if (g_ascii_strcasecmp(name, "Retry-After") == 0) {
        if (g_ascii_string_to_signed(value, 10, 0, G_MAXINT64, &seconds, NULL))
            exchange->retry_after = (int)MIN(seconds, KUBE_MAX_RETRY_AFTER);
    } else if (g_ascii_strcasecmp(name, "Date") == 0) {
        seconds = curl_getdate(value, NULL);
        if (seconds > 0 && seconds <= G_MAXUINT32 &&
            g_get_monotonic_time() - exchange->started < PROMPT_REPLY)
            kube_clock_note_date(&exchange->client->clock, seconds);
    }
}

void kube_exchange_note_status(KubeExchange *exchange, int status)
{
    exchange->status = status;
    if (exchange->spec != &KUBE_PROBE)
        kube_client_log(exchange->client, "%d for %s after %" G_GINT64_FORMAT " ms", status,
                        exchange->spec->path,
                        (g_get_monotonic_time() - exchange->started) / G_TIME_SPAN_MILLISECOND);
    kube_exchange_note_life(exchange);
    kube_transfers_wake(exchange->client);
}

void kube_exchange_note_bytes(KubeExchange *exchange, const void *bytes, size_t length)
{
    if (exchange->finished)
        return;
    if (exchange->spec != &KUBE_PROBE)
        kube_inbox_put(exchange->inbox, bytes, length);
    kube_exchange_note_life(exchange);
    kube_transfers_wake(exchange->client);
}

void kube_exchange_finish(KubeExchange *exchange, GError *error)
{
    if (exchange->finished) {
        g_clear_error(&error);
        return;
    }
    exchange->finished = true;
    exchange->error = error;
    if (error)
        kube_client_log(exchange->client, "%s failed: %s", exchange->spec->path, error->message);
    kube_transfers_wake(exchange->client);
}

void kube_exchange_abandon(KubeExchange *exchange)
{
    exchange->abandoned = !exchange->finished || exchange->abandoned;
    kube_exchange_finish(exchange, NULL);
}

GError *kube_exchange_unreachable(const KubeExchange *exchange, const char *reason)
{
    const KubeCluster *cluster = &exchange->client->config->cluster;
    const char *proxy = cluster->proxy.url;
    return g_error_new(KUBE_ERROR, KUBE_ERROR_UNREACHABLE,
                       "%s %s%s%s: %s; check the network or VPN, and that the cluster is up",
                       exchange->sent ? "lost the connection to" : "cannot connect to",
                       cluster->url, proxy ? " through the proxy " : "", proxy ? proxy : "",
                       reason);
}
