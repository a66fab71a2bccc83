#include "app/dashboard/logs.h"

#include "kubeclient/logs.h"

enum { TAIL_LINES = 2000, LEAST_TAIL_LINES = 200 };

struct DashboardLogs {
    Ui *ui;
    KubeClient *client;
    char *namespace;
    GPtrArray *streams;
};

typedef struct {
    DashboardLogs *logs;
    char *pod;
    char *container;
    bool previous;
    int tail_lines;
    KubeLog *log; /* NULL once it has ended. */
    bool got_line;
    int restarts; /* The pod's restart count and state when `log` was opened. */
    PodState state;
    int wanted_restarts; /* The pod's current restart count and state. */
    PodState wanted_state;
} Stream;

static void stream_close(Stream *stream)
{
    ui_log_buffer(stream->logs->ui)->streams -= stream->log != NULL;
    g_clear_pointer(&stream->log, kube_log_free);
}

static void stream_free(gpointer data)
{
    Stream *stream = data;
    stream_close(stream);
    g_free(stream->pod);
    g_free(stream->container);
    g_free(stream);
}

static void on_line(const char *text, size_t length, void *data)
{
    Stream *stream = data;
    stream->got_line = true;
    log_buffer_add(ui_log_buffer(stream->logs->ui), stream->pod, text, length);
    ui_changed(stream->logs->ui);
}

static void stream_open(Stream *stream);

/* Whether a closed stream may have new lines: the container has restarted, or has changed state
 * before logging anything. Reopening otherwise would repeat lines. */
static bool should_open(const Stream *stream)
{
    return !stream->log && (stream->restarts != stream->wanted_restarts ||
                            (!stream->got_line && stream->state != stream->wanted_state));
}

static void on_end(const GError *error, void *data)
{
    Stream *stream = data;
    if (error || !stream->previous)
        log_buffer_remark(ui_log_buffer(stream->logs->ui), stream->pod,
                          error ? error->message : "The log has ended.");
    stream_close(stream);
    if (should_open(stream))
        stream_open(stream);
    ui_changed(stream->logs->ui);
}

static void stream_open(Stream *stream)
{
    KubeLogSpec spec = {
        .namespace = stream->logs->namespace,
        .pod = stream->pod,
        .container = stream->container,
        .previous = stream->previous,
        .follow = !stream->previous,
        .timestamps = true,
        .tail_lines = stream->tail_lines,
    };
    stream->log =
        kube_log_new(stream->logs->client, &spec, &(KubeLogHandler){on_line, on_end}, stream);
    stream->got_line = false;
    stream->restarts = stream->wanted_restarts;
    stream->state = stream->wanted_state;
    ui_log_buffer(stream->logs->ui)->streams++;
}

static Stream *take_stream(DashboardLogs *logs, const LogTarget *target)
{
    EACH (const Stream, stream, logs->streams)
        if (g_str_equal(stream->pod, target->pod))
            return g_ptr_array_steal_index(logs->streams, stream_index);
    return NULL;
}

void dashboard_logs_want(DashboardLogs *logs, const GPtrArray *targets)
{
    GPtrArray *kept = g_ptr_array_new_with_free_func(stream_free);
    EACH (const LogTarget, target, targets) {
        Stream *stream = take_stream(logs, target);
        if (!stream) {
            stream = g_new(Stream, 1);
            *stream = (Stream){logs,
                               g_strdup(target->pod),
                               g_strdup(target->container),
                               target->previous,
                               MAX(TAIL_LINES / targets->len, LEAST_TAIL_LINES),
                               .restarts = -1};
        }
        stream->wanted_restarts = target->restarts;
        stream->wanted_state = target->state;
        if (should_open(stream))
            stream_open(stream);
        g_ptr_array_add(kept, stream);
    }
    g_ptr_array_unref(logs->streams);
    logs->streams = kept;
}

DashboardLogs *dashboard_logs_new(Ui *ui, KubeClient *client, const char *namespace)
{
    DashboardLogs *logs = g_new(DashboardLogs, 1);
    *logs = (DashboardLogs){ui, client, g_strdup(namespace),
                            g_ptr_array_new_with_free_func(stream_free)};
    return logs;
}

void dashboard_logs_free(DashboardLogs *logs)
{
    g_ptr_array_unref(logs->streams);
    g_free(logs->namespace);
    g_free(logs);
}
