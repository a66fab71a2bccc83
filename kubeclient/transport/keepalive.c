#include "kubeclient/transport/keepalive.h"

#define LONG_SLEEP (30 * G_TIME_SPAN_SECOND)

KubeVerdict kube_liveness_verdict(KubePurpose purpose, bool sent, bool can_ask, int silence)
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

static bool is_shared(const KubeExchange *exchange)
{
    return exchange->client->multiplexed && exchange->connection;
}

/* Even on another connection, a probe tells a request whether the server is there at all. */
static bool wants_probes(const KubeExchange *exchange)
{
    return is_shared(exchange) ||
           (exchange->connection && exchange->spec->purpose == KUBE_FOR_REPLY);
}

/* A sign of life on an HTTP/2 connection holds for every stream in it. */
static void vouch_for_connection(const KubeExchange *witness)
{
    if (!is_shared(witness))
        return;
    for (GList *link = witness->client->exchanges.head; link; link = link->next) {
        KubeExchange *other = link->data;
        if (other->connection == witness->connection && !other->finished &&
            other->heard < witness->heard && other->spec != &KUBE_PROBE) {
            other->silence = 0;
            other->heard = witness->heard;
        }
    }
}

/* The probe took another connection, so it says nothing of this one, and no later probe will. */
static void stop_asking(KubeExchange *exchange)
{
    exchange->connection = 0;
    if (exchange->spec->purpose == KUBE_FOR_WATCH)
        kube_exchange_abandon(exchange);
}

/* Returns whether the probe is over. */
static gboolean collect_probe(gpointer pool, gpointer value, G_GNUC_UNUSED gpointer data)
{
    const KubeExchange *probe = value;
    bool gateway_alone = probe->status >= 502 && probe->status <= 504;
    if (!probe->finished || !probe->status || gateway_alone)
        return probe->finished;
    vouch_for_connection(probe);
    for (GList *link = probe->client->exchanges.head; link; link = link->next) {
        KubeExchange *other = link->data;
        if (other->pool == pool && wants_probes(other) && other->silence >= KUBE_ASK_AFTER)
            stop_asking(other);
    }
    return TRUE;
}

static void send_probe(KubeClient *client, KubePool *pool)
{
    if (g_hash_table_contains(client->probes, pool))
        return;
    /* It does not wait for the renewal: a 401 is an answer too. */
    kube_credentials_refresh(&client->credentials);
    g_hash_table_insert(client->probes, pool, kube_exchange_new(client, &KUBE_PROBE, pool));
}

static void give_up(KubeExchange *exchange)
{
    g_autofree char *reason = g_strdup_printf("no answer for %d seconds", exchange->silence);
    exchange->transient = exchange->sent && exchange->silence <= KUBE_DEAD_AFTER;
    kube_exchange_finish(exchange, kube_exchange_unreachable(exchange, reason));
    KubeClient *client = exchange->client;
    /* A pool that was retired already says nothing against those that replaced it. */
    if (!exchange->pool || g_ptr_array_find(client->pools, exchange->pool, NULL))
        kube_client_retire_pools(client);
}

static void judge(KubeExchange *exchange)
{
    if (exchange->finished || kube_inbox_backlog(exchange->inbox) > 0)
        return;
    bool can_ping = exchange->wire_type->ping && exchange->status;
    KubeVerdict verdict =
        kube_liveness_verdict(exchange->spec->purpose, exchange->sent,
                              can_ping || wants_probes(exchange), ++exchange->silence);
    if (verdict == KUBE_GIVE_UP)
        give_up(exchange);
    else if (verdict == KUBE_ASK && can_ping)
        exchange->wire_type->ping(exchange->wire);
    else if (verdict == KUBE_ASK)
        send_probe(exchange->client, exchange->pool);
}

bool kube_liveness_overslept(const KubeClient *client)
{
    return g_get_real_time() - client->ticked > LONG_SLEEP;
}

/* What is on the screen is old, and is not left looking live while the silence is counted. */
static void wake_up(KubeClient *client)
{
    kube_client_retire_pools(client);
    for (GList *link = client->exchanges.head; link; link = link->next) {
        KubeExchange *exchange = link->data;
        if (exchange->spec->purpose == KUBE_FOR_WATCH)
            kube_exchange_finish(
                exchange,
                g_error_new_literal(
                    KUBE_ERROR, KUBE_ERROR_UNREACHABLE,
                    "this machine slept, its clock was set forward, or the process was suspended"));
    }
}

static gboolean tick(gpointer data)
{
    KubeClient *client = data;
    if (kube_liveness_overslept(client))
        wake_up(client);
    client->ticked = g_get_real_time();
    g_hash_table_foreach_remove(client->probes, collect_probe, NULL);
    if (g_queue_is_empty(&client->exchanges)) {
        client->ticker = 0;
        return G_SOURCE_REMOVE;
    }
    /* A virtual machine's pause stops the steady clock too, and shows only as a step of the local
     * one. The server's Date tells which of the two is right. */
    if (kube_clock_take_step(&client->clock))
        send_probe(client, NULL);
    for (GList *link = client->exchanges.head; link; link = link->next) {
        const KubeExchange *exchange = link->data;
        if (exchange->silence == 0 && exchange->spec != &KUBE_PROBE)
            vouch_for_connection(exchange);
    }
    for (GList *link = client->exchanges.head; link; link = link->next)
        judge(link->data);
    return G_SOURCE_CONTINUE;
}

void kube_liveness_start(KubeClient *client)
{
    if (client->ticker)
        return;
    client->ticked = g_get_real_time();
    /* At the sockets' own priority, so that a busy loop cannot count what it has not yet read. */
    client->ticker = g_timeout_add_full(KUBE_PRIORITY, 1000, tick, client, NULL);
}
