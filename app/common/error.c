#include "app/common/error.h"

#include <stdarg.h>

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
    if (g_error_matches(error, APP_ERROR, APP_ERROR_CONFIG) ||
        g_error_matches(error, APP_ERROR, APP_ERROR_STALE) || error_is_connection(error))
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
