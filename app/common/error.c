#include "app/common/error.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <stdarg.h>
#include <unistd.h>

#include "kubeclient/error.h"
#include "model/redact/scrub.h"
#include "util/print.h"
#include "util/text.h"

G_DEFINE_QUARK(rollscope - app - error, app_error)

bool error_set(GError **error, AppError code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(APP_ERROR, code, format, arguments));
    va_end(arguments);
    return false;
}

bool error_is_connection(const GError *error)
{
    return error->domain == KUBE_ERROR &&
           (error->code == KUBE_ERROR_CONFIG || error->code == KUBE_ERROR_UNREACHABLE ||
            error->code == KUBE_ERROR_CERTIFICATE || error->code == KUBE_ERROR_UNAUTHORIZED);
}

static ExitCode exit_code(const GError *error)
{
    if (g_error_matches(error, APP_ERROR, APP_ERROR_USAGE))
        return EXIT_USAGE;
    if (g_error_matches(error, APP_ERROR, APP_ERROR_CONFIG) || g_error_matches(error, APP_ERROR, APP_ERROR_STALE) || error_is_connection(error))
        return EXIT_UNAVAILABLE;
    return EXIT_FAILED;
}

ExitCode error_report(const GError *error)
{
    g_autofree char *message =
        error->domain == APP_ERROR ? g_strdup(error->message) : text_scrub(error->message);
    g_auto(GStrv) lines = g_strsplit(message, "\n", -1);

    fflush(stdout);
    for (char **line = lines; *line; line++) {
        g_autofree char *clean = text_clean(*line, -1);
        print(stderr, "%s%s\n", line == lines ? "rollscope: " : "", clean);
    }
    return exit_code(error);
}

/* While an Interrupt exists, SIGINT and SIGTERM wake the main loop and do not end the process. */

static gboolean on_signal(gpointer data)
{
    Interrupt *interrupt = data;
    interrupt->received = true;
    return G_SOURCE_CONTINUE;
}

Interrupt *interrupt_new(void)
{
    Interrupt *interrupt = g_new0(Interrupt, 1);
    interrupt->sources[0] = g_unix_signal_add(SIGINT, on_signal, interrupt);
    interrupt->sources[1] = g_unix_signal_add(SIGTERM, on_signal, interrupt);
    return interrupt;
}

void interrupt_add_hangup(Interrupt *interrupt)
{
    struct sigaction present;
    if (sigaction(SIGHUP, NULL, &present) == 0 && present.sa_handler != SIG_IGN)
        interrupt->sources[2] = g_unix_signal_add(SIGHUP, on_signal, interrupt);
}

static void (*glib_handler)(int number);

/* A write that the signal has interrupted starts again, and now goes nowhere. */
static void drop_output(int number)
{
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    close(nowhere);
    glib_handler(number);
}

void interrupt_drop_output(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (guint i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) || action.sa_handler == SIG_IGN)
            continue;
        glib_handler = action.sa_handler;
        action.sa_handler = drop_output;
        sigaction(numbers[i], &action, NULL);
    }
}

void interrupt_free(Interrupt *interrupt)
{
    for (guint i = 0; i < G_N_ELEMENTS(interrupt->sources); i++)
        g_clear_handle_id(&interrupt->sources[i], g_source_remove);
    g_free(interrupt);
}
