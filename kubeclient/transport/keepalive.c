#include "kubeclient/transport/keepalive.h"

#define LONG_SLEEP (30 * G_TIME_SPAN_SECOND)

KubeVerdict kube_keepalive_verdict(KubePurpose purpose, bool sent, bool can_ask, int silence)
{
    if (sent && can_ask && silence < KUBE_DEAD_AFTER)
        return silence >= KUBE_ASK_AFTER ? KUBE_ASK : KUBE_WAIT;
    int limit = G_MAXINT;
    /* A watch that cannot be asked is told to end, and so to speak, every KUBE_ASK_AFTER. */
    if (purpose == KUBE_FOR_WATCH || (sent && can_ask))
        limit = KUBE_DEAD_AFTER;
    else if (!sent)
        limit = KUBE_CONNECT_LIMIT;
    else if (purpose == KUBE_FOR_REPLY)
        limit = KUBE_REPLY_LIMIT;
    return silence >= limit ? KUBE_GIVE_UP : KUBE_WAIT;
}

static bool is_shared(const KubeRoundTrip *round_trip)
{
    return round_trip->client->multiplexed && round_trip->connection;
}

/* Even on another connection, a probe tells a request whether the server is there at all. */
static bool wants_probes(const KubeRoundTrip *round_trip)
{
    return is_shared(round_trip) ||
           (round_trip->connection && round_trip->spec->purpose == KUBE_FOR_REPLY);
}

/* A sign of life on an HTTP/2 connection holds for every stream in it. */
static void vouch_for_connection(const KubeRoundTrip *witness)
{
    if (!is_shared(witness))
        return;
    for (GList *link = witness->client->round_trips.head; link; link = link->next) {
        KubeRoundTrip *other = link->data;
        if (other->connection == witness->connection && !other->finished &&
            other->heard < witness->heard && other->spec != &KUBE_PROBE) {
            other->silence = 0;
            other->heard = witness->heard;
        }
    }
}

/* The probe took another connection, so it says nothing of this one, and no later probe will. */
static void stop_asking(KubeRoundTrip *round_trip)
{
    round_trip->connection = 0;
    if (round_trip->spec->purpose == KUBE_FOR_WATCH)
        kube_round_trip_abandon(round_trip);
}

/* Returns whether the probe is over. */
static gboolean collect_probe(gpointer pool, gpointer value, G_GNUC_UNUSED gpointer data)
{
    const KubeRoundTrip *probe = value;
    bool gateway_alone = probe->status >= 502 && probe->status <= 504;
    if (!probe->finished || !probe->status || gateway_alone)
        return probe->finished;
    vouch_for_connection(probe);
    for (GList *link = probe->client->round_trips.head; link; link = link->next) {
        KubeRoundTrip *other = link->data;
        if (other->pool == pool && wants_probes(other) && other->silence >= KUBE_ASK_AFTER)
            stop_asking(other);
    }
    return TRUE;
}

static void send_probe(KubeClient *client, KubeCurlPool *pool)
{
    if (g_hash_table_contains(client->probes, pool))
        return;
    /* It does not wait for the renewal: a 401 is an answer too. */
    kube_credentials_refresh(&client->credentials);
    g_hash_table_insert(client->probes, pool, kube_round_trip_new(client, &KUBE_PROBE, pool));
}

static void give_up(KubeRoundTrip *round_trip)
{
    g_autofree char *reason = g_strdup_printf("no answer for %d seconds", round_trip->silence);
    round_trip->transient = round_trip->sent && round_trip->silence <= KUBE_DEAD_AFTER;
    kube_round_trip_finish(round_trip, kube_round_trip_unreachable(round_trip, reason));
    KubeClient *client = round_trip->client;
    /* A pool that was retired already says nothing against those that replaced it. */
    if (!round_trip->pool || g_ptr_array_find(client->pools, round_trip->pool, NULL))
        kube_client_retire_pools(client);
}

static void judge(KubeRoundTrip *round_trip)
{
    if (round_trip->finished || kube_recv_buffer_backlog(round_trip->buffer) > 0)
        return;
    bool can_ping = round_trip->wire_type->ping && round_trip->status;
    KubeVerdict verdict =
        kube_keepalive_verdict(round_trip->spec->purpose, round_trip->sent,
                               can_ping || wants_probes(round_trip), ++round_trip->silence);
    if (verdict == KUBE_GIVE_UP)
        give_up(round_trip);
    else if (verdict == KUBE_ASK && can_ping)
        round_trip->wire_type->ping(round_trip->wire);
    else if (verdict == KUBE_ASK)
        send_probe(round_trip->client, round_trip->pool);
}

bool kube_keepalive_overslept(const KubeClient *client)
{
    return g_get_real_time() - client->ticked > LONG_SLEEP;
}

/* What is on the screen is old, and is not left looking live while the silence is counted. */
static void wake_up(KubeClient *client)
{
    kube_client_retire_pools(client);
    for (GList *link = client->round_trips.head; link; link = link->next) {
        KubeRoundTrip *round_trip = link->data;
        if (round_trip->spec->purpose == KUBE_FOR_WATCH)
            kube_round_trip_finish(
                round_trip,
                g_error_new_literal(
                    KUBE_ERROR, KUBE_ERROR_UNREACHABLE,
                    "this machine slept, its clock was set forward, or the process was suspended"));
    }
}

static gboolean tick(gpointer data)
{
    KubeClient *client = data;
    if (kube_keepalive_overslept(client))
        wake_up(client);
    client->ticked = g_get_real_time();
    g_hash_table_foreach_remove(client->probes, collect_probe, NULL);
    if (g_queue_is_empty(&client->round_trips)) {
        client->ticker = 0;
        return G_SOURCE_REMOVE;
    }
    /* A virtual machine's pause stops the steady clock too, and shows only as a step of the local
     * one. The server's Date tells which of the two is right. */
    if (kube_clock_take_step(&client->clock))
        send_probe(client, NULL);
    for (GList *link = client->round_trips.head; link; link = link->next) {
        const KubeRoundTrip *round_trip = link->data;
        if (round_trip->silence == 0 && round_trip->spec != &KUBE_PROBE)
            vouch_for_connection(round_trip);
    }
    for (GList *link = client->round_trips.head; link; link = link->next)
        judge(link->data);
    return G_SOURCE_CONTINUE;
}

void kube_keepalive_start(KubeClient *client)
{
    if (client->ticker)
        return;
    client->ticked = g_get_real_time();
    /* At the sockets' own priority, so that a busy loop cannot count what it has not yet read. */
    client->ticker = g_timeout_add_full(KUBE_PRIORITY, 1000, tick, client, NULL);
}
