/* A model that is kept up to date, from a cluster or from a recording. A session works on GLib's
 * default main context: nothing happens, and no callback runs, until that context is iterated. */
#pragma once

#include "app/common/error.h"
#include "app/common/interrupt.h"
#include "app/session/options.h"
#include "model/model.h"
#include "model/redact/redact.h"

typedef struct Session Session;
typedef struct Playback Playback;
typedef struct RecordingReader RecordingReader;

/* Every callback may be NULL. No callback may free or switch the session, or add or remove a
 * listener. */
typedef struct {
    /* Called after each reconcile. */
    void (*changed)(void *data);
    /* As for model_listen(). */
    void (*entry)(const Entry *entry, void *data);
    /* The model was replaced, by a switch or a seek: drop every pointer into the old one. */
    void (*reset)(void *data);
    /* The first connection failed, or no kind of workload may be read. The session keeps trying.
     * Later faults only make sources stale. */
    void (*failed)(const GError *error, void *data);
    /* One line that is safe to print: a warning from the server, or why recording has stopped. If
     * no listener has this callback, the line goes to standard error. */
    void (*notice)(const char *text, void *data);
    /* As in KubeClientOptions. Only the first listener with `lend_terminal` is called. */
    bool (*lend_terminal)(void *data);
    void (*reclaim_terminal)(void *data);
    void *data;
} SessionListener;

/* Fails on an unusable kubeconfig, selector or recording; error_report() knows the exit code. */
Session *session_new(const SessionOptions *options, GError **error);
/* Opens a session on a recording, and takes ownership of `reader`. */
Session *session_new_replay(const SessionOptions *options, RecordingReader *reader, GError **error);
void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

/* Adds a copy of `listener`, and returns the copy for session_remove_listener(). Listeners are
 * called in the order in which they were added. */
SessionListener *session_add_listener(Session *session, const SessionListener *listener);
void session_remove_listener(Session *session, SessionListener *listener);

/* Gives the listeners a `notice`. */
void session_notice(const Session *session, const char *text);

/* Runs the main context until every source has answered, or the session has failed. */
bool session_load(Session *session, GError **error);
/* Makes session_load() fail at a signal. `interrupt` must outlive the session. */
void session_set_interrupt(Session *session, const Interrupt *interrupt);

/* How long a command waits for causes before it goes on without them. */
enum { CAUSE_WAIT_MILLIS = 3000 };

/* Starts to fetch what may explain the workload's findings: crash logs, and the objects that its
 * pods refer to. Returns whether any of that is still to come. */
bool session_want_causes(Session *session, const Workload *workload);
/* Does that for the first few dozen `workloads` that need it, and runs the main context until the
 * answers have come or a few seconds have passed. For a loaded SESSION_ONCE, whose workloads
 * stay valid. */
void session_load_causes(Session *session, const GPtrArray *workloads);

/* Reads the workload's Events that only the Events tab shows. */
void session_want_events(Session *session, const Workload *workload);

/* Puts the samples of the workload's logs before those of others. With `look`, also reads the end
 * of its log if no rollout is recent. Returns whether a first sample has yet to come. */
bool session_want_samples(Session *session, const Workload *workload, bool look);
/* Looks at the log of the workload that NAME means, if there is one, and waits as
 * session_load_causes() does. What it finds may load more, so hold no workload meanwhile. */
void session_load_samples(Session *session, const char *name);

/* As model_acknowledge(). Does nothing in a recording. */
void session_acknowledge(Session *session, const Workload *workload, bool acknowledged);

Model *session_model(const Session *session);
/* With `keeps_spare_model`, the first call returns a model that was given the same lists, has no
 * grace, and was never reconciled. The caller frees it. Otherwise returns NULL. */
Model *session_take_spare_model(Session *session);
/* The server's clock; in a recording, the time that has been played up to. */
Time session_now(const Session *session);
/* Where --since starts, counted back from now or from a recording's end; 0 without it. */
Time session_since(const Session *session);
/* The same for where --until ends. */
Time session_until(const Session *session);

/* Whether the workload matches the selector and, in a recording, the chosen namespaces. */
bool session_selects(const Session *session, const Workload *workload);
/* Whether there is no selector, and `namespace` is chosen or NULL. */
bool session_selects_all_of(const Session *session, const char *namespace);
/* Whether a workload with these labels of its own would match the selector. */
bool session_selects_labels(const Session *session, const Fields *labels);
/* The workloads that are selected, in the table's order. Valid as for model_workloads(). */
GPtrArray *session_workloads(const Session *session);
/* The one workload that NAME means; see name_resolve(). */
Workload *session_find(const Session *session, const char *name, GError **error);

const SessionOptions *session_options(const Session *session);
const ModelOptions *session_model_options(const Session *session);

/* Returns NULL for a recording. Switching context frees the client. */
KubeClient *session_client(const Session *session);
/* The redactor's mask can reveal literal values only in a live session with `may_reveal`. */
const Redactor *session_redactor(const Session *session);

/* The context's name, or "". Pass the name through text_clean() before showing it. */
const char *session_context(const Session *session);
/* The same, fit to show, if the session is one of several; else NULL. */
const char *session_label(const Session *session);
/* NULL-terminated; empty for a recording. */
const char *const *session_contexts(const Session *session);
/* NULL-terminated, or NULL for all namespaces. */
const char *const *session_namespaces(const Session *session);
/* "namespace shop", or "namespace shop of eu" for one of several. */
char *session_describe_scope(const Session *session);

/* True if the options or the settings for this context say so, and always for a recording. */
bool session_read_only(const Session *session);
bool session_protected(const Session *session);

/* Both call the listeners' `reset`, and change nothing if they fail. `namespaces` is "a,b", or NULL
 * for all. A switch of context also switches to that context's namespace, unless all are shown. */
bool session_switch_namespaces(Session *session, const char *namespaces, GError **error);
bool session_switch_context(Session *session, const char *context, GError **error);

/* The file that is being recorded to, or NULL. */
const char *session_recording(const Session *session);
struct Recorder *session_recorder(const Session *session);

/* The controls of `replay` and `demo` (playback.h); otherwise NULL. */
Playback *session_playback(const Session *session);
