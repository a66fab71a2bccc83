#include "app/dashboard/usage.h"

#include "kubeclient/request.h"

#define METRICS_API "/apis/metrics.k8s.io/v1beta1"
#define MOST_PODS "500"

enum {
    PAUSE_SECONDS = 15,
    REFUSED_SECONDS = 5 * MINUTE,
    /* A cursor that runs down the table must not send a request for each row. */
    SHORTEST_PAUSE_MS = 500,
};

struct UsageReader {
    Ui *ui;
    const Session *session;
    char *uid; /* These three are of the workload that was last wanted. */
    char *namespace;
    char *selector;
    Usage usage;
    KubeRequest *request;
    json_object *metrics; /* Held while the limits are read. */
    gint64 sent_at;       /* These two are monotonic. */
    gint64 due_at;
    bool refused; /* metrics.k8s.io is absent, or forbidden in this namespace. */
};

static void stop(UsageReader *reader)
{
    g_clear_pointer(&reader->request, kube_request_free);
    g_clear_pointer(&reader->metrics, json_object_put);
}

/* Takes ownership of `pods`, which may be NULL. */
static void finish(UsageReader *reader, GHashTable *pods, bool failed)
{
    stop(reader);
    g_clear_pointer(&reader->usage.pods, g_hash_table_unref);
    reader->usage = (Usage){pods, session_now(reader->session), failed};
    reader->due_at = g_get_monotonic_time() +
                     (reader->refused ? REFUSED_SECONDS : PAUSE_SECONDS) * G_TIME_SPAN_SECOND;
    ui_changed(reader->ui);
}

static void list_pods(UsageReader *reader, const char *api, const char *projection,
                      const char *limit, KubeReplyFunc done)
{
    g_autofree char *path = kube_path(api, reader->namespace, "pods", NULL, NULL);
    kube_path_add_query(&path, "labelSelector", reader->selector);
    kube_path_add_query(&path, "limit", limit);
    kube_request_free(reader->request);
    reader->request = kube_request_new(session_client(reader->session),
                                       &(KubeRequestSpec){KUBE_GET, path, .projection = projection},
                                       done, reader);
}

static void on_pods(const KubeReply *reply, void *data)
{
    UsageReader *reader = data;
    finish(reader, usage_read(reader->metrics, reply->error ? NULL : reply->body), false);
}

/* The limits come from the pods and not from the template, since a LimitRange, an injected sidecar
 * or a resize changes them. */
static void on_metrics(const KubeReply *reply, void *data)
{
    UsageReader *reader = data;
    reader->refused = g_error_matches(reply->error, KUBE_ERROR, KUBE_ERROR_NOT_FOUND) ||
                      g_error_matches(reply->error, KUBE_ERROR, KUBE_ERROR_FORBIDDEN);
    if (reply->error) {
        finish(reader, NULL, !reader->refused);
        return;
    }
    reader->metrics = json_object_get(reply->body);
    list_pods(reader, resource_pods.api, usage_pods_projection, MOST_PODS, on_pods);
}

static void turn_to(UsageReader *reader, const Workload *workload)
{
    reader->refused &= !g_strcmp0(reader->namespace, workload->namespace);
    if (!reader->refused)
        reader->due_at = reader->sent_at + SHORTEST_PAUSE_MS * G_TIME_SPAN_MILLISECOND;
    stop(reader);
    g_clear_pointer(&reader->usage.pods, g_hash_table_unref);
    reader->usage = (Usage){0};
    g_free(reader->uid);
    g_free(reader->namespace);
    reader->uid = g_strdup(workload->uid);
    reader->namespace = g_strdup(workload->namespace);
}

const Usage *usage_reader_want(UsageReader *reader, const Workload *workload)
{
    if (g_strcmp0(reader->uid, workload->uid))
        turn_to(reader, workload);
    if (!reader->request && g_get_monotonic_time() >= reader->due_at) {
        g_free(reader->selector);
        reader->selector = usage_selector(workload);
        reader->sent_at = g_get_monotonic_time();
        list_pods(reader, METRICS_API, usage_metrics_projection, NULL, on_metrics);
    }
    /* Only a frame asks for the usage, and a still screen draws none. */
    if (!reader->request)
        ui_draw_by(reader->ui, reader->due_at);
    return &reader->usage;
}

UsageReader *usage_reader_new(Ui *ui, const Session *session)
{
    return BOXED(UsageReader, ui, session);
}

void usage_reader_free(UsageReader *reader)
{
    stop(reader);
    g_clear_pointer(&reader->usage.pods, g_hash_table_unref);
    g_free(reader->uid);
    g_free(reader->namespace);
    g_free(reader->selector);
    g_free(reader);
}
