#include "kubeclient/transport/round_trip.h"

#include "kubeclient/transport/http.h"
#include "kubeclient/transport/keepalive.h"
#include "kubeclient/transport/transfer.h"
#include "kubeclient/transport/websocket.h"

/* The Date header of a slower reply is ignored, since the process may have been suspended while the
 * reply waited. */
#define PROMPT_REPLY (2 * G_TIME_SPAN_SECOND)

const KubeTransferSpec KUBE_PROBE = {.path = "/version"};

const char *kube_method_name(KubeMethod method)
{
    static const char *const names[] = {
        [KUBE_GET] = "GET", [KUBE_PATCH] = "PATCH", [KUBE_POST] = "POST"};
    return names[method];
}

KubeRoundTrip *kube_round_trip_new(KubeClient *client, const KubeTransferSpec *spec,
                                   KubeCurlPool *pool)
{
    KubeRoundTrip *round_trip = g_new(KubeRoundTrip, 1);
    *round_trip = (KubeRoundTrip){
        .client = client,
        .spec = spec,
        .pool = pool,
        .generation = client->credentials.generation,
        .started = g_get_monotonic_time(),
        .retry_after = -1,
        .buffer = kube_recv_buffer_new(spec->websocket ? NULL : &client->http_backlog)};
    g_queue_push_tail(&client->round_trips, round_trip);
    kube_keepalive_start(client);
    if (spec != &KUBE_PROBE)
        kube_client_log(client, "%s %s%s%s", kube_method_name(spec->method),
                        client->config->cluster.url, spec->path,
                        spec->websocket ? " (WebSocket)" : "");
    if (spec->websocket)
        kube_websocket_open(round_trip);
    else
        kube_http_open(round_trip);
    return round_trip;
}

void kube_round_trip_free(KubeRoundTrip *round_trip)
{
    round_trip->backend_type->close(round_trip->backend);
    g_queue_remove(&round_trip->client->round_trips, round_trip);
    kube_recv_buffer_free(round_trip->buffer);
    g_clear_error(&round_trip->error);
    g_free(round_trip);
}

GPtrArray *kube_round_trip_headers(const KubeRoundTrip *round_trip)
{
    const KubeClient *client = round_trip->client;
    const char *accept = round_trip->spec->accept;
    GPtrArray *headers = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(headers, g_strconcat("Accept: ", accept ? accept : "application/json", NULL));
    if (client->user_agent)
        g_ptr_array_add(headers, g_strconcat("User-Agent: ", client->user_agent, NULL));
    kube_credentials_add_headers(&client->credentials, headers);
    return headers;
}

void kube_round_trip_note_alive(KubeRoundTrip *round_trip)
{
    round_trip->silence = 0;
    if (!kube_keepalive_was_suspended(round_trip->client))
        round_trip->alive_at = kube_steady_time();
}

void kube_round_trip_note_header(KubeRoundTrip *round_trip, const char *name, const char *value)
{
    gint64 seconds = 0;
    if (g_ascii_strcasecmp(name, "Warning") == 0) {
        kube_client_note_warning(round_trip->client, value);
    } else if (g_ascii_strcasecmp(name, "Content-Encoding") == 0) {
        if (g_ascii_strcasecmp(value, "gzip") == 0)
            kube_recv_buffer_expect_gzip(round_trip->buffer);
    } else if (g_ascii_strcasecmp(name, "Retry-After") == 0) {
        if (g_ascii_string_to_signed(value, 10, 0, G_MAXINT64, &seconds, NULL))
            round_trip->retry_after = (int)MIN(seconds, KUBE_MAX_RETRY_AFTER);
    } else if (g_ascii_strcasecmp(name, "Date") == 0) {
        seconds = curl_getdate(value, NULL);
        if (seconds > 0 && seconds <= G_MAXUINT32 &&
            g_get_monotonic_time() - round_trip->started < PROMPT_REPLY)
            kube_clock_note_date(&round_trip->client->clock, seconds);
    }
}

void kube_round_trip_note_status(KubeRoundTrip *round_trip, int status)
{
    round_trip->status = status;
    if (round_trip->spec != &KUBE_PROBE)
        kube_client_log(round_trip->client, "%d for %s after %" G_GINT64_FORMAT " ms", status,
                        round_trip->spec->path,
                        (g_get_monotonic_time() - round_trip->started) / G_TIME_SPAN_MILLISECOND);
    kube_round_trip_note_alive(round_trip);
    kube_transfers_wake(round_trip->client);
}

void kube_round_trip_note_bytes(KubeRoundTrip *round_trip, const void *bytes, size_t length)
{
    if (round_trip->finished)
        return;
    if (round_trip->spec != &KUBE_PROBE)
        kube_recv_buffer_put(round_trip->buffer, bytes, length);
    kube_round_trip_note_alive(round_trip);
    kube_transfers_wake(round_trip->client);
}

void kube_round_trip_finish(KubeRoundTrip *round_trip, GError *error)
{
    if (round_trip->finished) {
        g_clear_error(&error);
        return;
    }
    round_trip->finished = true;
    round_trip->error = error;
    if (error)
        kube_client_log(round_trip->client, "%s failed: %s", round_trip->spec->path,
                        error->message);
    kube_transfers_wake(round_trip->client);
}

void kube_round_trip_abandon(KubeRoundTrip *round_trip)
{
    round_trip->abandoned = !round_trip->finished || round_trip->abandoned;
    kube_round_trip_finish(round_trip, NULL);
}

GError *kube_round_trip_unreachable(const KubeRoundTrip *round_trip, const char *reason)
{
    const KubeCluster *cluster = &round_trip->client->config->cluster;
    const char *proxy = cluster->proxy.url;
    return g_error_new(KUBE_ERROR, KUBE_ERROR_UNREACHABLE,
                       "%s %s%s%s: %s; check the network or VPN, and that the cluster is up",
                       round_trip->sent ? "lost the connection to" : "cannot connect to",
                       cluster->url, proxy ? " through the proxy " : "", proxy ? proxy : "",
                       reason);
}
