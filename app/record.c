/* `rollscope record` */
#include "app/handlers.h"
#include "app/sources.h"

#include <glib-unix.h>
#include <stdio.h>

typedef struct {
    bool stopped;
    GError *error;
} Ending;

static gboolean on_signal(gpointer data)
{
    Ending *ending = data;
    ending->stopped = true;
    return G_SOURCE_CONTINUE;
}

static void on_failed(const GError *error, void *data)
{
    Ending *ending = data;
    ending->error = g_error_copy(error);
}

static void announce(const Invocation *invocation, const Session *session)
{
    g_autofree char *path = text_clean(invocation->options.record, -1);
    g_autoptr(GPtrArray) workloads = model_workloads(session_model(session));
    fprintf(stderr, "Recording %u workload%s to %s; Ctrl-C stops.\n", workloads->len,
            text_plural(workloads->len), path);
    if (invocation->options.selector)
        fputs("-l narrows nothing here: give it when reading the recording.\n", stderr);
    sources_print_notes(session, invocation->settings);
}

ExitCode record_run(const Invocation *given)
{
    Invocation invocation = *given;
    invocation.options.record = given->arguments[0];
    invocation.options.read_only = true;
    g_autoptr(GError) error = NULL;
    g_autoptr(Session) session = session_new(&invocation, SESSION_FOLLOW, &error);
    if (!session)
        return error_report(error);

    Ending ending = {false};
    session_listen(session, &(SessionHandler){.failed = on_failed, .data = &ending});
    guint on_term = g_unix_signal_add(SIGTERM, on_signal, &ending);
    guint on_int = g_unix_signal_add(SIGINT, on_signal, &ending);
    for (bool announced = false; !ending.stopped && !ending.error && session_recording(session);) {
        if (!announced && (announced = model_synced(session_model(session))))
            announce(&invocation, session);
        g_main_context_iteration(NULL, TRUE);
    }
    g_source_remove(on_term);
    g_source_remove(on_int);

    error = ending.error;
    if (error)
        return error_report(error);
    return session_recording(session) ? EXIT_DONE : EXIT_UNAVAILABLE;
}
