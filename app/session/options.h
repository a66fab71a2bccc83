/* What a session watches, and what it may do. */
#pragma once

#include "app/common/settings.h"
#include "kubeclient/client.h"

typedef enum {
    SESSION_ONCE,   /* Lists once, or reads a whole recording. */
    SESSION_FOLLOW, /* Lists and watches, or plays a recording. */
} SessionMode;

typedef enum { SECRETS_METADATA, SECRETS_DIGEST, SECRETS_OFF } SecretsMode;
typedef enum { CRASH_LOGS_SHOW, CRASH_LOGS_KEEP, CRASH_LOGS_OFF } CrashLogsMode;

/* A session copies this struct, but not what the struct points to. Only `settings` is required.
 * Spans are in seconds. */
typedef struct {
    SessionMode mode;
    const Settings *settings;
    const char *from; /* A recording to read, or NULL for a cluster. */

    KubeOverrides kube; /* kube.namespace may be a list: "a,b". */
    KubeTransport transport;
    bool all_namespaces;
    const char *selector;
    const char *const *named; /* As in ModelOptions. */
    bool only_named;          /* Only the named workloads matter, so the rest need not be read. */
    SecretsMode secrets;
    CrashLogsMode crash_logs;
    gint64 grace;
    gint64 since; /* 0 for no bound. */
    Time until;   /* A time, or if negative a span; 0 for no bound. A recording stops there. */

    bool one_of_several; /* Other sessions show other contexts beside this one. */
    bool read_only;
    bool dry_runs_only;
    bool fixed_context;    /* session_switch_context() is refused. */
    bool may_reveal;       /* The mask keeps literal values, so that the user can reveal them. */
    bool consistent_lists; /* Workloads are not listed from the server's cache, which may lag. */
    bool outwaits_busy_server; /* As in WatchSetSpec. */
    bool keeps_spare_model;    /* For session_take_spare_model(). */
    bool samples_all;  /* The logs of every rollout are compared, and not only those asked for. */
    bool log_requests; /* To standard error. */
    bool screen_open;  /* Requests are then logged only if standard error is redirected. */

    const char *record; /* The file to record to, or NULL. */
    gint64 keep;        /* As in RecorderSpec. */
    gint64 max_size;
} SessionOptions;
