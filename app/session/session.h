/* A model that is kept up to date, from a cluster or from a recording, on the default main
 * context. Nothing happens, and no callback runs, until that context is iterated. */
#pragma once

#include "app/common/error.h"
#include "app/session/options.h"
#include "model/model.h"
#include "model/redact/redact.h"

typedef struct Session Session;
typedef struct Playback Playback;
typedef struct RecordingReader RecordingReader;

/* Every callback may be NULL. None may free the session or switch it. */
typedef struct {
    /* After each settling. */
    void (*changed)(void *data);
    /* As for model_listen(). */
    void (*entry)(const Entry *entry, void *data);
    /* The model was replaced, by a switch or a seek: drop every pointer into the old one. */
    void (*reset)(void *data);
    /* The first connection failed, or no kind of workload may be read. The session keeps trying.
     * Later faults only make sources stale. */
    void (*failed)(const GError *error, void *data);
    /* One clean line: a warning from the server, or why --record has stopped. If NULL, it goes to
     * standard error. */
    void (*notice)(const char *text, void *data);
    /* As in KubeClientOptions. */
    bool (*lend_terminal)(void *data);
    void (*reclaim_terminal)(void *data);
    void *data;
} SessionListener;

/* Fails on an unusable kubeconfig, selector or recording; error_report() knows the exit code. */
Session *session_new(const SessionOptions *options, GError **error);
/* On a recording, which it takes. SESSION_FOLLOW plays it. */
Session *session_new_replay(const SessionOptions *options, RecordingReader *reader, GError **error);
void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

/* Adds a copy of `listener`, and returns the copy for session_remove_listener(). Listeners are
 * called in the order in which they were added. */
SessionListener *session_add_listener(Session *session, const SessionListener *listener);
void session_remove_listener(Session *session, SessionListener *listener);

/* Runs the main context until every source has answered, or the session has failed. */
bool session_load(Session *session, GError **error);

Model *session_model(const Session *session);
/* The server's clock; in a recording, the time that has been played up to. */
Time session_now(const Session *session);
/* Where --since starts, counted back from now or from a recording's end; 0 without it. */
Time session_since(const Session *session);

/* Whether -l, and for a recording -n, let it through. */
bool session_selects(const Session *session, const Workload *workload);
/* The workloads that are selected, in the table's order. Valid as for model_workloads(). */
GPtrArray *session_workloads(const Session *session);
/* The one workload that NAME means; see name_resolve(). */
Workload *session_find(const Session *session, const char *name, GError **error);

/* NULL for a recording. A switch of context frees it. */
KubeClient *session_client(const Session *session);
/* Its mask can reveal literals, except with --kiosk and in a recording. */
const Redactor *session_redactor(const Session *session);

/* Raw, and "" where there is none: clean it before it is shown. */
const char *session_context(const Session *session);
/* NULL-terminated; empty for a recording. */
const char *const *session_contexts(const Session *session);
/* NULL-terminated, or NULL for all namespaces. */
const char *const *session_namespaces(const Session *session);

/* By --read-only, --kiosk or the settings for this context; always, for a recording. */
bool session_read_only(const Session *session);
bool session_protected(const Session *session);

/* Both start a new model, and change nothing if they fail. `namespaces` is "a,b", or NULL for all.
 * A new context brings its own namespace, unless all are shown. It is refused with --kiosk. */
bool session_switch_namespaces(Session *session, const char *namespaces, GError **error);
bool session_switch_context(Session *session, const char *context, GError **error);

/* The file that --record names, while it is being written; otherwise NULL. */
const char *session_recording(const Session *session);

/* The controls of `replay` and `demo` (playback.h); otherwise NULL. */
Playback *session_playback(const Session *session);
