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
static ExitCode show(const Invocation *invocation, Session *made, GError *why, const char *name)
{
    g_autoptr(Session) session = made;
    g_autoptr(GError) error = why;
    if (session && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        return dashboard_run(invocation, session, name);

    if (session)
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
    Session *session = invocation_open_session(invocation, SESSION_FOLLOW, &error);
    return show(invocation, session, error, invocation->arguments[0]);
}

static ExitCode show_recording(const Invocation *invocation, RecordingReader *reader, GError *why)
{
    SessionOptions options = invocation_session_options(invocation, SESSION_FOLLOW);
    Session *session = reader ? session_new_replay(&options, reader, &why) : NULL;
    return show(invocation, session, why, NULL);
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
