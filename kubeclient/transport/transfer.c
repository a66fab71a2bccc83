#include "kubeclient/transport/transfer.h"

#include "kubeclient/json/protobuf.h"
#include <string.h>

#include "kubeclient/json/projection.h"

/* Turns an error reply from the server, or from a proxy in front of it, into a GError. */

#define MAX_MESSAGE 4096
#define MAX_EXCERPT 160

static const struct {
    int code;
    KubeError error;
} ERRORS[] = {
    {400, KUBE_ERROR_INVALID},   {401, KUBE_ERROR_UNAUTHORIZED}, {403, KUBE_ERROR_FORBIDDEN},
    {404, KUBE_ERROR_NOT_FOUND}, {409, KUBE_ERROR_CONFLICT},     {410, KUBE_ERROR_EXPIRED},
    {415, KUBE_ERROR_INVALID},   {422, KUBE_ERROR_INVALID},
};

/* Returns the first words of a proxy's error page, without HTML tags. */
static char *excerpt(const char *text)
{
    GString *words = g_string_new(NULL);
    bool in_tag = false;
    for (const char *at = text; at && *at && words->len < MAX_EXCERPT; at++) {
        in_tag |= *at == '<';
        if (!in_tag && g_ascii_isgraph(*at))
            g_string_append_c(words, *at);
        else if (words->len > 0 && words->str[words->len - 1] != ' ')
            g_string_append_c(words, ' ');
        in_tag &= *at != '>';
    }
    return g_strchomp(g_string_free(words, FALSE));
}

static char *describe(int code, const char *message, const char *text)
{
    if (code == 401)
        return g_strdup("the server rejected the credentials (401 Unauthorized); they may have "
                        "expired, so log in to the cluster again");
    if (code >= 300 && code < 400)
        return g_strdup_printf("the server answered with a redirect (HTTP %d), which is never "
                               "followed; check its address in the kubeconfig",
                               code);
    if (message) {
        g_autofree char *valid = g_utf8_make_valid(message, (gssize)strnlen(message, MAX_MESSAGE));
        return code >= 429 ? g_strdup_printf("%s (HTTP %d)", valid, code) : g_steal_pointer(&valid);
    }
    g_autofree char *words = excerpt(text);
    return g_strdup_printf("the server, or a proxy in front of it, answered HTTP %d%s%s", code,
                           *words ? ": " : "", words);
}

GError *kube_status_error(int code, json_object *status, const char *text)
{
    KubeError error = code == 429 || code >= 500 ? KUBE_ERROR_BUSY : KUBE_ERROR_SERVER;
    for (size_t i = 0; i < G_N_ELEMENTS(ERRORS); i++)
        if (ERRORS[i].code == code)
            error = ERRORS[i].error;
    g_autofree char *message = describe(code, kube_json_text(status, "message"), text);
    return g_error_new_literal(KUBE_ERROR, error, message);
}

bool kube_status_version_too_large(json_object *status)
{
    json_object *causes = kube_json_get(kube_json_get(status, "details"), "causes");
    for (size_t i = 0; i < kube_json_length(causes); i++) {
        const char *reason = kube_json_text(json_object_array_get_idx(causes, i), "reason");
        if (g_strcmp0(reason, "ResourceVersionTooLarge") == 0)
            return true;
    }
    return false;
}

/* A transfer is a request with all its attempts. */

/* How long the transfers may run before the main loop gets to handle keys and drawing. */
#define TURN (4 * G_TIME_SPAN_MILLISECOND)
/* Over HTTP/1.1 each read takes a connection of its own. */
#define MAX_READS 100
#define MAX_ERROR_BODY_BYTES ((size_t)1024 * 1024)
#define MAX_RESENDS 2
#define MAX_WAITS 10
#define MAX_WAIT_SECONDS 30

typedef enum {
    NEW,
    AUTHENTICATING,
    FINDING_ADDRESS, /* a probe finds the address for a WebSocket */
    IN_FLIGHT,
    WAITING, /* until a Retry-After has passed */
    OVER,
} Stage;

struct KubeTransfer {
    KubeClient *client;
    KubeTransferSpec spec;
    GStringChunk *texts; /* owns the strings in `spec` */
    const KubeTransferHandler *handler;
    void *data;

    GQueue *queue; /* the client's `awake` or `queued_reads`, or NULL */
    GList link;
    Stage stage;
    KubeRoundTrip *round_trip;
    bool opened;
    GString *error_body; /* the body of a reply other than 2xx */
    guint timer;
    gint64 alive_at; /* copied from the round trip when the transfer ends */

    bool reauthenticated;
    int resends, waits, waited_seconds;
};

static bool is_success(int status)
{
    return status >= 200 && status < 300;
}

static void start_over(KubeTransfer *transfer, Stage stage)
{
    g_clear_pointer(&transfer->round_trip, kube_round_trip_free);
    g_string_truncate(transfer->error_body, 0);
    transfer->opened = false;
    transfer->stage = stage;
}

static void end(KubeTransfer *transfer, const GError *error, json_object *status)
{
    const KubeRoundTrip *round_trip = transfer->round_trip;
    KubeOutcome outcome = {.reply = {error, round_trip ? round_trip->status : 0, status},
                           .abandoned = round_trip && round_trip->abandoned,
                           .retry_after = round_trip ? round_trip->retry_after : -1};
    transfer->alive_at = kube_transfer_alive_at(transfer);
    start_over(transfer, OVER);
    transfer->handler->ended(&outcome, transfer->data);
}

static void end_unconfirmed(KubeTransfer *transfer, const GError *cause)
{
    g_autoptr(GError) error =
        g_error_new(KUBE_ERROR, KUBE_ERROR_REPLY_LOST, KUBE_WRITE_UNCONFIRMED "%s", cause->message);
    end(transfer, error, NULL);
}

static bool is_dry_run(const char *path)
{
    const char *query = strchr(path, '?');
    g_auto(GStrv) pairs = g_strsplit(query && !strchr(path, '#') ? query + 1 : "", "&", -1);
    return g_strv_contains((const char *const *)pairs, "dryRun=All");
}

/* Why the client may not send this, or NULL. */
static const char *prohibition(const KubeTransfer *transfer)
{
    const KubeClientOptions *options = &transfer->client->options;
    if (transfer->spec.method == KUBE_GET)
        return NULL;
    if (options->read_only)
        return "this is read-only, so nothing was sent";
    return options->dry_runs_only && !is_dry_run(transfer->spec.path)
               ? "only dry runs are allowed, so nothing was sent"
               : NULL;
}

static void authenticate(KubeTransfer *transfer)
{
    if (prohibition(transfer)) {
        g_autoptr(GError) error =
            g_error_new_literal(KUBE_ERROR, KUBE_ERROR_READ_ONLY, prohibition(transfer));
        end(transfer, error, NULL);
        return;
    }
    transfer->stage = AUTHENTICATING;
    kube_credentials_refresh(&transfer->client->credentials);
}

static void start_round_trip(KubeTransfer *transfer, const KubeTransferSpec *spec)
{
    transfer->round_trip = kube_round_trip_new(transfer->client, spec, NULL);
    transfer->round_trip->transfer = transfer;
}

/* Starts a round trip. Before a WebSocket, a libcurl probe finds the server's address, unless a
 * working one is known: libwebsockets would block on the name lookup, and explains its failures
 * poorly. */
static void send_request(KubeTransfer *transfer)
{
    KubeClient *client = transfer->client;
    const GError *failure = NULL;
    kube_credentials_resolved(&client->credentials, &failure);
    if (failure) {
        g_autoptr(GError) error = g_error_copy(failure);
        end(transfer, error, NULL);
        return;
    }
    bool needs_address = transfer->spec.websocket && !client->address_works;
    transfer->stage = needs_address ? FINDING_ADDRESS : IN_FLIGHT;
    start_round_trip(transfer, needs_address ? &KUBE_PROBE : &transfer->spec);
}

static void finish_finding_address(KubeTransfer *transfer)
{
    g_autoptr(GError) error = g_steal_pointer(&transfer->round_trip->error);
    start_over(transfer, IN_FLIGHT);
    if (error)
        end(transfer, error, NULL);
    else
        start_round_trip(transfer, &transfer->spec);
}

static gboolean on_waited(gpointer data)
{
    KubeTransfer *transfer = data;
    transfer->timer = 0;
    transfer->stage = NEW;
    kube_transfer_wake(transfer);
    return G_SOURCE_REMOVE;
}

/* Schedules a retry if the reply has a Retry-After and sending again is safe. Returns whether it
 * did. A watch is not retried here, because watch.c must report it as stale during the wait. */
static bool wait_for_retry_after(KubeTransfer *transfer, json_object *status)
{
    int code = transfer->round_trip->status;
    int seconds = transfer->round_trip->retry_after;
    bool harmless = code == 429 || (code >= 500 && transfer->spec.method == KUBE_GET);
    if (!harmless || seconds < 0 || transfer->spec.purpose == KUBE_FOR_WATCH ||
        kube_status_version_too_large(status) || transfer->waits == MAX_WAITS ||
        transfer->waited_seconds + seconds > MAX_WAIT_SECONDS)
        return false;
    transfer->waits++;
    transfer->waited_seconds += seconds;
    kube_client_log(transfer->client, "waiting %d s for %s", seconds, transfer->spec.path);
    start_over(transfer, WAITING);
    transfer->timer = g_timeout_add((guint)seconds * 1000, on_waited, transfer);
    return true;
}

static void handle_error_reply(KubeTransfer *transfer)
{
    KubeClient *client = transfer->client;
    int code = transfer->round_trip->status;
    if (code == 401 && !transfer->reauthenticated &&
        kube_credentials_rejected(&client->credentials, transfer->round_trip->generation)) {
        transfer->reauthenticated = true;
        start_over(transfer, NEW);
        return;
    }
    const GString *body = transfer->error_body;
    g_autoptr(KubeJson) status = kube_status_parse(body->str, body->len);
    if (wait_for_retry_after(transfer, status))
        return;
    g_autoptr(GError) error = kube_status_error(code, status, status ? NULL : body->str);
    if (code == 401 && client->config->user.oidc)
        g_prefix_error(&error, "the oidc token needs renewing, which any kubectl command does: ");
    /* After a 502 or 504 from a gateway, the server may still have applied the write. */
    if (transfer->spec.method != KUBE_GET && (code == 502 || code == 504))
        end_unconfirmed(transfer, error);
    else
        end(transfer, error, status);
}

static void handle_failure(KubeTransfer *transfer, const GError *error)
{
    const KubeRoundTrip *round_trip = transfer->round_trip;
    if (transfer->spec.method != KUBE_GET && round_trip->sent) {
        end_unconfirmed(transfer, error);
        return;
    }
    bool broke = round_trip->transient && error->code == KUBE_ERROR_UNREACHABLE;
    bool renewed =
        error->code == KUBE_ERROR_CERTIFICATE && round_trip->sent &&
        kube_credentials_rejected(&transfer->client->credentials, round_trip->generation);
    if ((broke || renewed) && transfer->spec.purpose == KUBE_FOR_REPLY &&
        transfer->resends++ < MAX_RESENDS)
        start_over(transfer, NEW);
    else
        end(transfer, error, NULL);
}

static void take_bytes(KubeTransfer *transfer)
{
    KubeRoundTrip *round_trip = transfer->round_trip;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) piece = kube_recv_buffer_take(round_trip->buffer, &error);
    if (!piece) {
        handle_failure(transfer, error);
        return;
    }
    if (round_trip->backend_type->drained && kube_recv_buffer_backlog(round_trip->buffer) == 0)
        round_trip->backend_type->drained(round_trip->backend);
    gsize length = 0;
    const char *bytes = g_bytes_get_data(piece, &length);
    if (length == 0)
        return;
    if (transfer->opened)
        transfer->handler->received(bytes, length, transfer->data);
    else if (g_string_append_len(transfer->error_body, bytes, (gssize)length)->len >
             MAX_ERROR_BODY_BYTES)
        handle_error_reply(transfer);
}

static void advance_round_trip(KubeTransfer *transfer)
{
    KubeRoundTrip *round_trip = transfer->round_trip;
    if (is_success(round_trip->status) && !transfer->opened) {
        transfer->opened = true;
        kube_credentials_accepted(&transfer->client->credentials);
        transfer->handler->opened(transfer->data);
    } else if (kube_recv_buffer_backlog(round_trip->buffer) > 0) {
        take_bytes(transfer);
    } else if (round_trip->status && !transfer->opened) {
        handle_error_reply(transfer);
    } else if (round_trip->error) {
        g_autoptr(GError) error = g_steal_pointer(&round_trip->error);
        handle_failure(transfer, error);
    } else {
        end(transfer, NULL, NULL);
    }
}

/* Runs one step of the transfer. A callback may free the transfer during that step. */
static void advance(KubeTransfer *transfer)
{
    static void (*const steps[])(KubeTransfer *) = {[NEW] = authenticate,
                                                    [AUTHENTICATING] = send_request,
                                                    [FINDING_ADDRESS] = finish_finding_address,
                                                    [IN_FLIGHT] = advance_round_trip};
    steps[transfer->stage](transfer);
}

/* Returns about how many bytes the transfer has to process, or 0 if it is waiting. */
static size_t pending_work(const KubeTransfer *transfer)
{
    const KubeRoundTrip *round_trip = transfer->round_trip;
    const GError *failure = NULL;
    switch (transfer->stage) {
    case NEW:
        return 1;
    case AUTHENTICATING:
        return kube_credentials_resolved(&transfer->client->credentials, &failure);
    case FINDING_ADDRESS:
        return round_trip->finished;
    case IN_FLIGHT:
        return kube_recv_buffer_backlog(round_trip->buffer) +
               (round_trip->finished || (is_success(round_trip->status) && !transfer->opened));
    default:
        return 0;
    }
}

/* A list or a single GET, as against a write or a stream. */
static bool is_read(const KubeTransfer *transfer)
{
    return transfer->spec.method == KUBE_GET && transfer->spec.purpose == KUBE_FOR_REPLY;
}

/* `queue` may be NULL. */
static void move_to(KubeTransfer *transfer, GQueue *queue)
{
    if (transfer->queue)
        g_queue_unlink(transfer->queue, &transfer->link);
    if (queue)
        g_queue_push_tail_link(queue, &transfer->link);
    transfer->queue = queue;
}

static void admit_reads(KubeClient *client)
{
    while (client->queued_reads.head && (client->multiplexed || client->reads < MAX_READS)) {
        client->reads++;
        kube_transfer_wake(client->queued_reads.head->data);
    }
}

/* Picks the transfer with the least pending work, so that a watch event or a short list never waits
 * behind a long list. */
static KubeTransfer *next_in_turn(KubeClient *client)
{
    KubeTransfer *next = NULL;
    size_t least = G_MAXSIZE;
    admit_reads(client);
    for (const GList *link = client->awake.head; link && least > 1;) {
        KubeTransfer *transfer = link->data;
        link = link->next;
        size_t work = pending_work(transfer);
        if (work == 0 && transfer->stage != AUTHENTICATING) {
            move_to(transfer, NULL);
        } else if (work > 0 && work < least) {
            least = work;
            next = transfer;
        }
    }
    return next;
}

static gboolean run_transfers(gpointer data)
{
    KubeClient *client = kube_client_ref(data);
    gint64 deadline = g_get_monotonic_time() + TURN;
    KubeTransfer *next = NULL;
    while ((next = next_in_turn(client)) && g_get_monotonic_time() < deadline)
        advance(next);
    if (!next)
        client->transfer_source = 0;
    kube_client_unref(client);
    return next ? G_SOURCE_CONTINUE : G_SOURCE_REMOVE;
}

void kube_transfers_wake(KubeClient *client)
{
    if (!client->transfer_source)
        client->transfer_source = g_idle_add_full(KUBE_PRIORITY, run_transfers, client, NULL);
}

void kube_transfer_wake(KubeTransfer *transfer)
{
    if (!transfer)
        return;
    if (transfer->queue != &transfer->client->awake)
        move_to(transfer, &transfer->client->awake);
    kube_transfers_wake(transfer->client);
}

KubeTransfer *kube_transfer_new(KubeClient *client, const KubeTransferSpec *spec,
                                const KubeTransferHandler *handler, void *data)
{
    KubeTransfer *transfer = g_new(KubeTransfer, 1);
    *transfer = (KubeTransfer){.client = kube_client_ref(client),
                               .spec = *spec,
                               .texts = g_string_chunk_new(512),
                               .handler = handler,
                               .data = data,
                               .link = {transfer},
                               .error_body = g_string_new(NULL)};
    const char **texts[] = {&transfer->spec.path, &transfer->spec.accept, &transfer->spec.body,
                            &transfer->spec.content_type};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (*texts[i])
            *texts[i] = g_string_chunk_insert(transfer->texts, *texts[i]);
    if (is_read(transfer))
        move_to(transfer, &client->queued_reads);
    else
        kube_transfer_wake(transfer);
    admit_reads(client);
    return transfer;
}

void kube_transfer_free(KubeTransfer *transfer)
{
    g_clear_pointer(&transfer->round_trip, kube_round_trip_free);
    g_clear_handle_id(&transfer->timer, g_source_remove);
    transfer->client->reads -=
        is_read(transfer) && transfer->queue != &transfer->client->queued_reads;
    move_to(transfer, NULL);
    admit_reads(transfer->client);
    g_string_free(transfer->error_body, TRUE);
    g_string_chunk_free(transfer->texts);
    kube_client_unref(transfer->client);
    g_free(transfer);
}

gint64 kube_transfer_alive_at(const KubeTransfer *transfer)
{
    return transfer->round_trip ? transfer->round_trip->alive_at : transfer->alive_at;
}
