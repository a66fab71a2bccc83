/* How a command ends: exit codes, and the errors that map to them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1, /* The rollout failed, the action was refused, or NAME was not found. */
    EXIT_USAGE = 2,
    EXIT_UNAVAILABLE = 3, /* Cannot configure, connect or authenticate. */
    EXIT_TIMEOUT = 4,
} ExitCode;

#define APP_ERROR app_error_quark()

typedef enum {
    APP_ERROR_FAILED,    /* EXIT_FAILED */
    APP_ERROR_NOT_FOUND, /* EXIT_FAILED */
    APP_ERROR_USAGE,     /* EXIT_USAGE */
    APP_ERROR_CONFIG,    /* EXIT_UNAVAILABLE: the settings, a theme or a recording is unusable. */
    APP_ERROR_STALE,     /* EXIT_UNAVAILABLE: a source has failed, and may come back. */
} AppError;

GQuark app_error_quark(void);

/* Sets an APP_ERROR, and returns false. */
bool error_set(GError **error, AppError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Whether `error` is a KUBE_ERROR about configuration, the connection or credentials. */
bool error_is_connection(const GError *error);

/* Prints "rollscope: MESSAGE" to standard error, and returns the exit code for `error`. An
 * APP_ERROR only has its control characters removed, so the caller must text_scrub() whatever it
 * quotes from a server. Other errors are scrubbed here, and give EXIT_UNAVAILABLE if
 * error_is_connection(), else EXIT_FAILED. */
ExitCode error_report(const GError *error);
