#include "app/alerts/shell_queue.h"

#include "model/redact/scrub.h"
#include "util/text.h"

#include <errno.h>
#include <glib-unix.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { QUOTED_STDERR = 200 };

typedef struct {
    int fd; /* -1 once it is closed. */
    guint source;
} Pipe;

struct ShellQueue {
    ShellQueueSpec spec;
    GQueue waiting;
    bool overflowed; /* A drop has been reported since the queue was last empty. */

    /* The command that runs, if `pid` is set. */
    GPid pid;
    char *text;
    const char *unwritten;
    Pipe in, err;
    GString *complaint;
    guint timer, child_watch;
    bool overdue;
};

static void close_pipe(Pipe *pipe)
{
    g_clear_handle_id(&pipe->source, g_source_remove);
    if (pipe->fd >= 0)
        close(pipe->fd);
    pipe->fd = -1;
}

static bool may_retry(ssize_t result)
{
    return result < 0 && (errno == EAGAIN || errno == EINTR);
}

/* A command need not read its input, so a closed pipe is no failure. */
static gboolean on_writable(int fd, G_GNUC_UNUSED GIOCondition condition, gpointer data)
{
    ShellQueue *queue = data;
    ssize_t count = write(fd, queue->unwritten, strlen(queue->unwritten));
    queue->unwritten += MAX(count, 0);
    if (!*queue->unwritten || (count < 0 && !may_retry(count)))
        close_pipe(&queue->in);
    return G_SOURCE_CONTINUE;
}

static gboolean on_readable(int fd, G_GNUC_UNUSED GIOCondition condition, gpointer data)
{
    ShellQueue *queue = data;
    char chunk[4096];
    ssize_t count = read(fd, chunk, sizeof chunk);
    if (count > 0 && queue->complaint->len < sizeof chunk)
        g_string_append_len(queue->complaint, chunk, count);
    else if (count <= 0 && !may_retry(count))
        close_pipe(&queue->err);
    return G_SOURCE_CONTINUE;
}

static void kill_command(const ShellQueue *queue)
{
    kill(-queue->pid, SIGKILL);
}

static gboolean on_overdue(gpointer data)
{
    ShellQueue *queue = data;
    queue->timer = 0;
    queue->overdue = true;
    kill_command(queue);
    return G_SOURCE_REMOVE;
}

static void end_run(ShellQueue *queue)
{
    close_pipe(&queue->in);
    close_pipe(&queue->err);
    g_clear_handle_id(&queue->timer, g_source_remove);
    g_clear_pointer(&queue->text, g_free);
    g_string_truncate(queue->complaint, 0);
    queue->pid = 0;
    queue->overdue = false;
}

static void report_failure(const ShellQueue *queue, int status)
{
    g_autoptr(GString) problem = g_string_new(NULL);
    if (queue->overdue)
        g_string_printf(problem, "was stopped after %s",
                        text_span(queue->spec.timeout_millis / 1000).text);
    else if (WIFEXITED(status))
        g_string_printf(problem, "failed with exit code %d", WEXITSTATUS(status));
    else
        g_string_printf(problem, "was ended by signal %d", WTERMSIG(status));
    g_autofree char *clean = text_scrub(g_strstrip(queue->complaint->str));
    g_autofree char *brief = text_shorten(clean, QUOTED_STDERR);
    if (*brief)
        g_string_append_printf(problem, ": %s", brief);
    queue->spec.failed(problem->str, queue->spec.data);
}

static void start_next(ShellQueue *queue);

static void on_exited(G_GNUC_UNUSED GPid pid, int status, gpointer data)
{
    ShellQueue *queue = data;
    if (queue->err.fd >= 0)
        on_readable(queue->err.fd, G_IO_IN, queue);
    if (status != 0)
        report_failure(queue, status);
    end_run(queue);
    start_next(queue);
}

/* Runs in the child. Its own session keeps it from /dev/tty, and lets us kill its children too. */
static void detach(G_GNUC_UNUSED gpointer data)
{
    setsid();
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
}

static void watch_pipe(ShellQueue *queue, Pipe *pipe, GIOCondition ready, GUnixFDSourceFunc func)
{
    g_unix_set_fd_nonblocking(pipe->fd, TRUE, NULL);
    pipe->source = g_unix_fd_add(pipe->fd, ready | G_IO_HUP | G_IO_ERR, func, queue);
}

static void start(ShellQueue *queue)
{
    const char *argv[] = {"/bin/sh", "-c", queue->spec.command, NULL};
    GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES | G_SPAWN_STDOUT_TO_DEV_NULL;
    g_autoptr(GError) error = NULL;
    queue->unwritten = queue->text = g_queue_pop_head(&queue->waiting);
    if (!g_spawn_async_with_pipes(NULL, (char **)argv, NULL, flags, detach, NULL, &queue->pid,
                                  &queue->in.fd, NULL, &queue->err.fd, &error)) {
        g_autofree char *problem = g_strconcat("could not be started: ", error->message, NULL);
        queue->spec.failed(problem, queue->spec.data);
        end_run(queue);
        return;
    }
    watch_pipe(queue, &queue->in, G_IO_OUT, on_writable);
    watch_pipe(queue, &queue->err, G_IO_IN, on_readable);
    queue->child_watch = g_child_watch_add(queue->pid, on_exited, queue);
    queue->timer = g_timeout_add(queue->spec.timeout_millis, on_overdue, queue);
}

static void start_next(ShellQueue *queue)
{
    while (!queue->pid && queue->waiting.length)
        start(queue);
    queue->overflowed &= queue->waiting.length > 0;
}

ShellQueue *shell_queue_new(const ShellQueueSpec *spec)
{
    ShellQueue *queue = g_new(ShellQueue, 1);
    *queue = (ShellQueue){*spec, .in = {-1}, .err = {-1}, .complaint = g_string_new(NULL)};
    return queue;
}

void shell_queue_add(ShellQueue *queue, const char *text)
{
    g_queue_push_tail(&queue->waiting, g_strdup(text));
    start_next(queue);
    if (queue->waiting.length <= queue->spec.most_waiting)
        return;
    g_free(g_queue_pop_head(&queue->waiting));
    if (!queue->overflowed)
        queue->spec.failed("is too slow, so the oldest notices are being dropped",
                           queue->spec.data);
    queue->overflowed = true;
}

guint shell_queue_length(const ShellQueue *queue)
{
    return queue->waiting.length + (queue->pid != 0);
}

static void reap(G_GNUC_UNUSED GPid pid, G_GNUC_UNUSED int status, G_GNUC_UNUSED gpointer data)
{
}

void shell_queue_free(ShellQueue *queue)
{
    if (queue->pid) {
        kill_command(queue);
        /* Keep the child watch, so that GLib reaps the killed process. */
        g_source_set_callback(g_main_context_find_source_by_id(NULL, queue->child_watch),
                              G_SOURCE_FUNC(reap), NULL, NULL);
    }
    end_run(queue);
    g_queue_clear_full(&queue->waiting, g_free);
    g_string_free(queue->complaint, TRUE);
    g_free(queue);
}
