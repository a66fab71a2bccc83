#include "app/session/session.h"

#include <errno.h>

#include "app/common/main_loop.h"
#include "app/common/namespaces.h"
#include "app/common/workload_name.h"
#include "app/session/live.h"
#include "app/session/playback.h"
#include "app/session/player.h"
#include "util/os.h"

enum { MOST_LOADED_CAUSES = 50 };

struct Session {
    SessionOptions options;
    SessionCore core;
    Redactor redactor;
    Selector *selector;
    const Interrupt *interrupt; /* Or NULL. */

    /* Either `live` or `player` is set. With SESSION_FOLLOW, `playback` drives the player. */
    Live *live;
    Player *player;
    Playback *playback;
    char **shown_namespaces; /* The namespaces to show of a recording, or NULL for all. */
};

static Mask *random_mask(bool remembers, GError **error)
{
    guint8 key[MASK_KEY_SIZE];
    if (!os_random(key, sizeof key)) {
        error_set(error, APP_ERROR_CONFIG, "the system gives no random numbers: %s",
                  g_strerror(errno));
        return NULL;
    }
    Mask *mask = mask_new(key, remembers);
    os_wipe(key, sizeof key);
    return mask;
}

static Session *session_alloc(const SessionOptions *options, bool may_reveal, GError **error)
{
    g_autoptr(Session) session = g_new0(Session, 1);
    session->options = *options;
    core_init(&session->core, options);
    session->redactor =
        (Redactor){.mask = random_mask(may_reveal, error), .actors = options->settings->actors};
    if (session->redactor.mask)
        session->selector = selector_new(options->selector, &session->redactor, error);
    return session->selector ? g_steal_pointer(&session) : NULL;
}

static bool selects_entry(const Entry *entry, void *data)
{
    const Session *session = data;
    const Workload *workload = model_workload(session->core.model, entry->uid);
    return workload && session_selects(session, workload);
}

Session *session_new_replay(const SessionOptions *options, RecordingReader *reader, GError **error)
{
    g_autoptr(RecordingReader) owned = reader;
    g_autoptr(Session) session = session_alloc(options, false, error);
    if (!session)
        return NULL;
    if (selector_is_masked(session->selector)) {
        error_set(error, APP_ERROR_USAGE,
                  "-l asks for a value that looks like a digest, and recordings keep none");
        return NULL;
    }
    if (options->kube.namespace && !options->all_namespaces)
        session->shown_namespaces = namespaces_parse(options->kube.namespace, NULL);

    /* A recording names its context, and not the file that has it. */
    if (options->kube.kubeconfig && *options->kube.kubeconfig) {
        g_autofree char *path = g_canonicalize_filename(options->kube.kubeconfig, NULL);
        core_set_connection(&session->core, (const char *[]){"kubeconfig", path, NULL});
    }
    session->core.plays_once = options->mode == SESSION_ONCE;
    session->player = player_new(&session->core, g_steal_pointer(&owned), &session->redactor,
                                 options->crash_logs != CRASH_LOGS_OFF);
    if (options->mode == SESSION_FOLLOW)
        session->playback = playback_new(session->player, &session->core, selects_entry, session);
    return g_steal_pointer(&session);
}

Session *session_new(const SessionOptions *options, GError **error)
{
    if (options->from) {
        RecordingReader *reader = recording_reader_open(options->from, error);
        return reader ? session_new_replay(options, reader, error) : NULL;
    }

    g_autoptr(Session) session = session_alloc(options, options->may_reveal, error);
    if (session)
        session->live = live_new(&session->core, &session->options, &session->redactor, error);
    if (!session || !session->live)
        return NULL;
    const Recorder *recorder = session_recorder(session);
    g_autofree char *appending = recorder ? recorder_describe_appending(recorder) : NULL;
    if (appending)
        session_notice(session, appending);
    return g_steal_pointer(&session);
}

void session_free(Session *session)
{
    g_clear_pointer(&session->live, live_free);
    g_clear_pointer(&session->playback, playback_free);
    g_clear_pointer(&session->player, player_free);
    core_clear(&session->core);
    g_clear_pointer(&session->selector, selector_free);
    g_clear_pointer(&session->redactor.mask, mask_free);
    g_strfreev(session->shown_namespaces);
    g_free(session);
}

SessionListener *session_add_listener(Session *session, const SessionListener *listener)
{
    return core_add_listener(&session->core, listener);
}

void session_remove_listener(Session *session, SessionListener *listener)
{
    core_remove_listener(&session->core, listener);
}

void session_notice(const Session *session, const char *text)
{
    core_notice(&session->core, text);
}

/* Plays a recording to its end. History is skipped unless a listener wants the entries. */
static void play_to_end(Session *session)
{
    Time last = player_last(session->player), until = session_until(session);
    last = until ? CLAMP(until, player_first(session->player), last) : last;
    Time since = session_since(session);
    if (!core_has_entry_listener(&session->core))
        player_skip_towards(session->player, last);
    else if (since - HOUR > player_first(session->player))
        player_skip_towards(session->player, since - HOUR);
    while (player_step(session->player, last))
        core_changed(&session->core);
}

/* Reads what shows whether the workloads that fail call one that is down. */
static void load_calls(Session *session)
{
    g_autoptr(GPtrArray) suspects = model_suspects(session->core.model);
    g_ptr_array_set_size(suspects, (int)MIN(suspects->len, MOST_LOADED_CAUSES));
    EACH (const Workload, workload, suspects)
        live_want_configmaps(session->live, workload);
    session_load_causes(session, suspects);
}

/* Waits briefly for what the model has asked about, and for what the answers lead to. */
static void load_answers(Session *session)
{
    RUN_WHILE(model_synced(session->core.model) && live_is_busy(session->live), CAUSE_WAIT_MILLIS);
}

void session_set_interrupt(Session *session, const Interrupt *interrupt)
{
    session->interrupt = interrupt;
}

static bool loading_is_interrupted(const Session *session)
{
    return session->interrupt && session->interrupt->received && !model_synced(session->core.model);
}

/* An answer can show that a narrow model needs more, and the loading then goes on. */
static void load_live(Session *session)
{
    const SessionCore *core = &session->core;
    bool once = session->options.mode == SESSION_ONCE;
    live_read_parts(session->live, true);
    do {
        while (!core->failure && !model_synced(core->model) && !loading_is_interrupted(session))
            g_main_context_iteration(NULL, TRUE);
        if (core->failure || !once || loading_is_interrupted(session))
            return;
        if (model_suspects_calls(core->model))
            load_calls(session);
        load_answers(session);
    } while (!model_synced(core->model));
    live_read_parts(session->live, false);
}

bool session_load(Session *session, GError **error)
{
    const SessionCore *core = &session->core;
    if (session->player)
        play_to_end(session);
    else
        load_live(session);
    if (core->failure)
        g_propagate_error(error, g_error_copy(core->failure));
    else if (loading_is_interrupted(session))
        return error_set(error, APP_ERROR_CONFIG, "stopped before the cluster had been read");
    return !core->failure;
}

bool session_want_causes(Session *session, const Workload *workload)
{
    return session->live && live_want_causes(session->live, workload);
}

/* Removes workloads from the front of `awaited` as their causes come. */
static bool awaits_causes(Session *session, GPtrArray *awaited)
{
    while (awaited->len && !session_want_causes(session, awaited->pdata[0]))
        g_ptr_array_remove_index(awaited, 0);
    return awaited->len > 0;
}

void session_load_causes(Session *session, const GPtrArray *workloads)
{
    g_autoptr(GPtrArray) awaited = g_ptr_array_new();
    EACH (Workload, workload, workloads)
        if (awaited->len < MOST_LOADED_CAUSES && session_want_causes(session, workload))
            g_ptr_array_add(awaited, workload);

    /* Whoever asks about one workload wants its cause, even from a kubelet that is overloaded. */
    guint millis = awaited->len == 1 ? 3 * CAUSE_WAIT_MILLIS : CAUSE_WAIT_MILLIS;
    RUN_WHILE(awaits_causes(session, awaited), millis);
}

void session_want_events(Session *session, const Workload *workload)
{
    if (session->live)
        live_want_events(session->live, workload);
}

bool session_want_samples(Session *session, const Workload *workload, bool look)
{
    return session->live && live_want_samples(session->live, workload, look);
}

void session_acknowledge(Session *session, const Workload *workload, bool acknowledged)
{
    if (session->live)
        live_acknowledge(session->live, workload, acknowledged);
}

void session_load_samples(Session *session, const char *name)
{
    const Workload *workload = session->live ? session_find(session, name, NULL) : NULL;
    if (!workload)
        return;
    RUN_WHILE(model_synced(session->core.model) &&
                  (session_want_samples(session, workload, true) || workload_is_pending(workload)),
              CAUSE_WAIT_MILLIS);
    if (!model_synced(session->core.model))
        load_live(session);
}

Model *session_model(const Session *session)
{
    return session->core.model;
}

Model *session_take_spare_model(Session *session)
{
    return g_steal_pointer(&session->core.spare);
}

Time session_now(const Session *session)
{
    return session->live ? live_now(session->live) : player_now(session->player);
}

Time session_until(const Session *session)
{
    Time until = session->options.until;
    if (until >= 0)
        return until;
    return MAX((session->live ? live_now(session->live) : player_last(session->player)) + until, 1);
}

Time session_since(const Session *session)
{
    gint64 span = session->options.since;
    if (!span)
        return 0;
    return (session->live ? live_now(session->live) : player_last(session->player)) - span;
}

bool session_selects(const Session *session, const Workload *workload)
{
    return namespaces_contain((const char *const *)session->shown_namespaces,
                              workload->namespace) &&
           selector_matches(session->selector, workload->edited->object->labels);
}

bool session_selects_all_of(const Session *session, const char *namespace)
{
    return selector_is_empty(session->selector) &&
           (!namespace ||
            namespaces_contain((const char *const *)session->shown_namespaces, namespace));
}

bool session_selects_labels(const Session *session, const Fields *labels)
{
    return selector_matches(session->selector, labels);
}

GPtrArray *session_workloads(const Session *session)
{
    g_autoptr(GPtrArray) all = model_workloads(session->core.model);
    GPtrArray *selected = g_ptr_array_sized_new(all->len);
    EACH (Workload, workload, all)
        if (session_selects(session, workload))
            g_ptr_array_add(selected, workload);
    g_ptr_array_sort(selected, workload_compare);
    return selected;
}

/* Finds a source that could hold `name` but was not listed, in which case "not found" may be
 * untrue. One that has failed comes first, since it may come back. */
static const Source *unread_kind(const Session *session, const char *name)
{
    const Source *unread = NULL;
    EACH (const Source, source, model_sources(session->core.model))
        if (!source->listed && source->state != SOURCE_ABSENT &&
            name_may_be(name, source->resource) &&
            (!unread || (source->state == SOURCE_STALE && unread->state != SOURCE_STALE)))
            unread = source;
    return unread;
}

/* A role that lists no kind of workload shows nothing about a name. */
static AppError absence_code(const Session *session, const Source *unread)
{
    if (unread->state == SOURCE_STALE)
        return APP_ERROR_STALE;
    EACH (const Source, source, model_sources(session->core.model))
        if (source->listed && name_may_be(NULL, source->resource))
            return APP_ERROR_NOT_FOUND;
    return APP_ERROR_CONFIG;
}

static void explain_absence(const Session *session, const char *name, const GError *absence,
                            GError **error)
{
    g_autofree char *where = namespaces_describe(session_namespaces(session));
    const Source *unread = unread_kind(session, name);
    if (unread)
        error_set(error, absence_code(session, unread),
                  "%s\nIt may be among the %s, which could not be read: %s", absence->message,
                  unread->resource->plural,
                  unread->message ? unread->message : source_state_name(unread->state));
    else
        error_set(error, APP_ERROR_NOT_FOUND, "%s\nLooked in %s%s%s.", absence->message,
                  session_namespaces(session) ? where : "all namespaces",
                  session->options.selector ? ", among those that -l selects" : "",
                  session_namespaces(session) ? "; -n names another, and -A all" : "");
}

/* Finds a source whose list failed, and that may hold what `name` means rather than `found`: a
 * likelier kind, or the same kind in another namespace. A rarer kind stands in nobody's way. */
static const Source *unread_rival(const Session *session, const char *name, const Workload *found)
{
    EACH (const Source, source, model_sources(session->core.model)) {
        const Resource *resource = source->resource;
        bool likelier = found->kind->rolls_out
                            ? resource_is_default_kind(resource) && !found->edited->kind->is_default
                            : !resource->may_be_absent && resource != found->kind->resource;
        bool elsewhere =
            resource == found->kind->resource &&
            (source->scope ? !g_str_equal(source->scope, found->namespace) : source->listing);
        if ((likelier || elsewhere) && !source->listed && source->state == SOURCE_STALE &&
            name_may_be(name, resource))
            return source;
    }
    return NULL;
}

static void refuse_guess(const char *name, const Workload *found, const Source *unread,
                         GError **error)
{
    g_autofree char *full = name_of(found);
    error_set(
        error, APP_ERROR_STALE,
        "%s may be among the %s, which could not be read: %s\nTry again, or write %s -n %s if "
        "you mean that.",
        name, unread->resource->plural,
        unread->message ? unread->message : source_state_name(unread->state), full,
        found->namespace);
}

Workload *session_find(const Session *session, const char *name, GError **error)
{
    g_autoptr(GPtrArray) workloads = session_workloads(session);
    g_autoptr(GError) cause = NULL;
    Workload *workload = name_resolve(workloads, name, &cause);
    if (g_error_matches(cause, APP_ERROR, APP_ERROR_NOT_FOUND))
        explain_absence(session, name, cause, error);
    else if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    const Source *unread = workload ? unread_rival(session, name, workload) : NULL;
    if (unread)
        refuse_guess(name, workload, unread, error);
    return unread ? NULL : workload;
}

KubeClient *session_client(const Session *session)
{
    return session->live ? live_client(session->live) : NULL;
}

const SessionOptions *session_options(const Session *session)
{
    return &session->options;
}

const ModelOptions *session_model_options(const Session *session)
{
    return &session->core.options;
}

const Redactor *session_redactor(const Session *session)
{
    return &session->redactor;
}

const char *session_context(const Session *session)
{
    return session->core.context;
}

const char *session_label(const Session *session)
{
    return session->options.one_of_several ? session->core.clean_context : NULL;
}

const char *const *session_contexts(const Session *session)
{
    static const char *const none[] = {NULL};
    return session->live ? kube_config_contexts(live_config(session->live)) : none;
}

const char *const *session_namespaces(const Session *session)
{
    return (const char *const *)(session->shown_namespaces ? session->shown_namespaces
                                                           : session->core.namespaces);
}

bool session_read_only(const Session *session)
{
    return !session->live || kube_client_read_only(live_client(session->live));
}

bool session_protected(const Session *session)
{
    return session->live ? live_protected(session->live)
                         : settings_protected(session->options.settings, session->core.context);
}

bool session_switch_namespaces(Session *session, const char *namespaces, GError **error)
{
    g_auto(GStrv) scope = namespaces ? namespaces_parse(namespaces, error) : NULL;
    if (namespaces && !scope)
        return false;
    if (session->live) {
        live_switch_namespaces(session->live, (const char *const *)scope);
        return true;
    }
    g_strfreev(session->shown_namespaces);
    session->shown_namespaces = g_steal_pointer(&scope);
    core_reset(&session->core);
    return true;
}

bool session_switch_context(Session *session, const char *context, GError **error)
{
    if (!session->live)
        return error_set(error, APP_ERROR_FAILED, "a recording has no other context");
    if (session->options.fixed_context)
        return error_set(error, APP_ERROR_FAILED, "--kiosk allows no switch of context");
    if (session->options.one_of_several)
        return error_set(error, APP_ERROR_FAILED,
                         "several contexts are shown; to see one alone, filter by its name");
    return live_switch_context(session->live, context, error);
}

Recorder *session_recorder(const Session *session)
{
    return session->live ? live_recorder(session->live) : NULL;
}

const char *session_recording(const Session *session)
{
    return session_recorder(session) ? session->options.record : NULL;
}

Playback *session_playback(const Session *session)
{
    return session->playback;
}

char *session_describe_scope(const Session *session)
{
    g_autofree char *where = namespaces_describe(session_namespaces(session));
    return g_strjoin(" of ", where, session_label(session), NULL);
}
