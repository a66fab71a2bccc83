/* The command line. One table of flags feeds the parser, the help, the manual and completion. */
#pragma once

#include "kubeclient/client.h"
#include "model/text.h"

typedef enum { OUTPUT_TEXT, OUTPUT_JSON } OutputFormat;
typedef enum { SECRETS_METADATA, SECRETS_DIGEST, SECRETS_OFF } SecretsMode;

/* A string is NULL unless its flag was given. Spans are in seconds, and sizes in bytes. */
typedef struct {
    KubeOverrides kube; /* Its namespace may be a list: "a,b". */
    KubeTransport transport;
    gboolean all_namespaces;
    char *selector;
    OutputFormat output;
    gboolean read_only; /* Ask session_read_only(), which also knows the settings. */
    gboolean kiosk;     /* Also sets read_only. */
    SecretsMode secrets;
    gint64 grace;
    gint64 verbosity;
    char *settings;
    gboolean help;
    gboolean version;

    char *theme;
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

    gboolean dry_run;
    gboolean yes;
    gboolean force;
    gint64 to_revision; /* 0 for the default target. */
} Options;

/* A command takes the flags of the groups that it names, and the common ones. */
typedef enum {
    FLAGS_COMMON = 1 << 0,
    FLAGS_CONNECTION = 1 << 1, /* Common too, but listed apart. */
    FLAGS_SCREEN = 1 << 2,
    FLAGS_RECORD = 1 << 3,
    FLAGS_RETENTION = 1 << 4,
    FLAGS_FROM = 1 << 5,
    FLAGS_SINCE = 1 << 6,
    FLAGS_CHECK = 1 << 7,
    FLAGS_FOLLOW = 1 << 8,
    FLAGS_WAIT = 1 << 9,
    FLAGS_WRITE = 1 << 10,
    FLAGS_ROLLBACK = 1 << 11,
} FlagGroup;

typedef enum {
    VALUE_NONE,
    VALUE_TEXT,
    VALUE_LIST, /* The flag may be repeated. */
    VALUE_CHOICE,
    VALUE_NUMBER,
    VALUE_SPAN,
    VALUE_SIZE,
} ValueType;

typedef struct {
    const char *name;
    char letter;
    FlagGroup group;
    ValueType type;
    size_t offset;        /* In Options. */
    const char *value;    /* "FILE"; for a choice, the words in the enum's order: "text|json". */
    const char *help;     /* NULL for another spelling of a flag. */
    const char *fallback; /* The default, as a user would write it. */
} Flag;

/* NULL past the last. */
const Flag *flag_at(guint index);

/* Flags may stand anywhere. Returns the other words, or NULL with APP_ERROR_USAGE; `given` gets
 * each Flag that was used. Clear `options` in either case. */
char **options_parse(Options *options, char **argv, GPtrArray *given, GError **error);
void options_clear(Options *options);
