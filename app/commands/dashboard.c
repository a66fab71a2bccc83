/* The commands that open the screen. */
#include "app/dashboard/dashboard.h"
#include "app/commands/commands.h"
#include "app/recording/reader.h"

#include <unistd.h>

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
    g_autoptr(GPtrArray) sessions = made;
    g_autoptr(GError) error = why;
    if (sessions && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        return dashboard_run(invocation, sessions, name);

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
