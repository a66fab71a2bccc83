/* The command line, in every spelling that kubectl accepts. */
#pragma once

#include "app/cli/flags.h"
#include "app/session/options.h"
#include "util/text.h"

typedef enum { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_WIDE } OutputFormat;

/* A string is NULL unless its flag was given. Spans are in seconds, and sizes in bytes. */
typedef struct {
    KubeOverrides kube; /* kube.namespace may be a list: "a,b". */
    KubeTransport transport;
    char *cache_dir; /* Accepted because kubectl has the flag; not used. */
    gboolean all_namespaces;
    char *selector;
    OutputFormat output;
    gboolean read_only; /* Ask session_read_only(), which also knows the settings. */
    gboolean kiosk;     /* Also sets read_only. */
    SecretsMode secrets;
    CrashLogsMode crash_logs;
    gint64 grace;
    gint64 verbosity;
    char *settings;
    gboolean help;
    gboolean version;

    char *theme;
    char *notify;
    char *record;
    gint64 keep;
    gint64 max_size;

    char *from;
    gint64 since; /* 0 for no bound. */
    gboolean check;
    gboolean follow;

    gint64 timeout;
    gint64 stable_for;
    gboolean logs;
    gint64 log_limit;
    char *summary;

    gboolean dry_run;
    gboolean yes;
    gboolean force;
    char *confirm;
    gboolean full;
    gint64 to_revision; /* 0 for the default target. */
} Options;

/* `argv` has no program name. Flags may stand anywhere. Returns the other words, or NULL with
 * APP_ERROR_USAGE; `given` gets each Flag that was used. Clear `options` in either case. */
char **options_parse(Options *options, char **argv, GPtrArray *given, GError **error);
void options_clear(Options *options);
