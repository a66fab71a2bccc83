/* The commands that go on until they are stopped: the dashboard, demo, replay and record. */
#include <unistd.h>

#include "app/alerts/notifier.h"
#include "app/commands/commands.h"
#include "app/commands/source_notes.h"
#include "app/common/interrupt.h"
#include "app/dashboard/dashboard.h"
#include "app/recording/reader.h"
#include "util/print.h"

/* The commands that open the screen. */

static const struct {
    const char *name;
    const unsigned char *data;
    size_t size;
} recordings[] = {
#include "embedded/demo.inc"
};

/* Opens the screen on `made`, or reports `why` if `made` is NULL. Takes ownership of both. */
static ExitCode show(const Invocation *invocation, GPtrArray *made, GError *why, const char *name)
{
    /* The screen takes signals only while it is up, and a recording is open for longer. */
    g_autoptr(Interrupt) interrupt = interrupt_new();
    interrupt_add_hangup(interrupt);
    g_autoptr(GPtrArray) sessions = made;
    g_autoptr(GError) error = why;
    if (sessions && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        return dashboard_run(invocation, sessions, name, interrupt);

    if (sessions)
        error_set(&error, APP_ERROR_USAGE,
                  "the screen needs a terminal (with ssh, add -t); for text, use `%s status` or "
                  "`%s timeline`",
                  invocation->program, invocation->program);
    if (name && command_suggestion(name))
        g_prefix_error(&error, "\"%s\" was taken for a workload; did you mean %s?\n", name,
                       command_suggestion(name));
    return error_report(error);
}

ExitCode dashboard_live_run(const Invocation *invocation)
{
    GError *error = NULL;
    GPtrArray *sessions = invocation_open_sessions(invocation, SESSION_FOLLOW, &error);
    return show(invocation, sessions, error, invocation->arguments[0]);
}

static ExitCode show_recording(const Invocation *invocation, RecordingReader *reader, GError *why)
{
    SessionOptions options = invocation_session_options(invocation, SESSION_FOLLOW);
    Session *session = reader ? session_new_replay(&options, reader, &why) : NULL;
    GPtrArray *sessions =
        session ? g_ptr_array_new_with_free_func((GDestroyNotify)session_free) : NULL;
    if (session)
        g_ptr_array_add(sessions, session);
    return show(invocation, sessions, why, NULL);
}

ExitCode replay_run(const Invocation *invocation)
{
    GError *error = NULL;
    RecordingReader *reader = recording_reader_open(invocation->arguments[0], &error);
    return show_recording(invocation, reader, error);
}

ExitCode demo_run(const Invocation *invocation)
{
    GError *error = NULL;
    RecordingReader *reader =
        recording_reader_open_memory("the demo", recordings->data, recordings->size, &error);
    return show_recording(invocation, reader, error);
}

/* `rollscope record` */

static void on_failed(const GError *error, void *data)
{
    g_propagate_error(data, g_error_copy(error));
}

static void announce(const Invocation *invocation, const Session *session)
{
    g_autofree char *path = text_clean(invocation->arguments[0], -1);
    g_autoptr(GPtrArray) workloads = model_workloads(session_model(session));
    print(stderr, "Recording %u workload%s to %s; Ctrl-C stops.\n", workloads->len,
          text_plural(workloads->len), path);
    if (invocation->options.selector)
        print(stderr, "-l narrows nothing here: give it when reading the recording.\n");
    sources_print_notes(session, invocation->settings);
}

ExitCode record_run(const Invocation *invocation)
{
    SessionOptions options = invocation_session_options(invocation, SESSION_FOLLOW);
    options.record = invocation->arguments[0];
    options.read_only = true;
    g_autoptr(GError) error = NULL;
    g_autoptr(Interrupt) interrupt = NULL; /* It lasts until the recording is closed. */
    g_autoptr(Session) session = session_new(&options, &error);
    if (!session)
        return error_report(error);

    interrupt = interrupt_new();
    interrupt_add_hangup(interrupt);
    g_autoptr(Notifier) notifier = notifier_new(session, NULL, invocation->options.notify);
    session_add_listener(session, &(SessionListener){.failed = on_failed, .data = &error});
    for (bool announced = false; !interrupt->received && !error && session_recording(session);) {
        if (!announced && (announced = model_synced(session_model(session))))
            announce(invocation, session);
        g_main_context_iteration(NULL, TRUE);
    }
    if (notifier && (error || !session_recording(session)))
        notifier_give_up(notifier, error ? error->message : "its recording cannot be written");
    if (error)
        return error_report(error);
    return session_recording(session) ? EXIT_DONE : EXIT_UNAVAILABLE;
}
