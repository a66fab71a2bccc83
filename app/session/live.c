#include "app/session/live.h"

#include "app/common/namespaces.h"
#include "app/common/workload_name.h"
#include "app/session/fetcher.h"
#include "app/session/sampler.h"
#include "app/session/watch_set.h"
#include "model/objects/referent.h"
#include "model/redact/log_counter.h"
#include "model/redact/scrub.h"
#include "util/print.h"

#include <unistd.h>

enum {
    RECONCILE_LIMIT = 100, /* Workloads per main loop iteration: a few milliseconds. */
    /* The first change after a quiet time is reconciled at once. Changes that follow within this
     * pause are reconciled together. */
    RECONCILE_PAUSE_MICROS = 10 * 1000,
    LOADING_PAUSE_MICROS = 50 * 1000,
    /* So many workloads are drawn without that pause, since their cluster is slow to load. A
     * smaller one is soon complete, and its rows should not move under the first key. */
    SCREENFUL = 20,
    /* In a storm of events the pause grows with the work, since one reconcile then does for many.
     */
    PAUSE_PER_WORK = 10,
    LONGEST_PAUSE_MICROS = 500 * 1000,
};

struct Live {
    SessionCore *core;
    const SessionOptions *options;
    const Redactor *redactor;
    char *first_context; /* The context that the connection flags were given for. */
    KubeConfig *config;
    KubeClient *client;
    WatchSet *watches;
    Fetcher *fetcher;
    Sampler *sampler;
    Recorder *recorder;

    GSource *timer;
    bool reconcile_due;
    int listed_workloads; /* Counts up to SCREENFUL. */
    bool shows_screenful; /* That many have been reconciled. */
    bool reads_parts;     /* See live_read_parts(). */
    gint64 reconciled_at; /* Monotonic. */
    gint64 worked;        /* Microseconds spent on the workloads that are being reconciled. */
    gint64 storm_pause;   /* Microseconds; see PAUSE_PER_WORK. */
};

Time live_now(const Live *live)
{
    return kube_client_now(live->client) / G_USEC_PER_SEC;
}

/* SESSION_ONCE shows nothing until every list has arrived, so it reconciles earlier only to learn
 * what else to list. */
static bool may_reconcile(const Live *live)
{
    return live->options->mode != SESSION_ONCE || watch_set_answered(live->watches) ||
           watch_set_awaits_parts(live->watches);
}

static void reconcile_soon(Live *live)
{
    bool hurries = live->listed_workloads == SCREENFUL && !live->shows_screenful;
    if ((live->reconcile_due && !hurries) || !may_reconcile(live))
        return;
    live->reconcile_due = true;
    int pause = hurries || watch_set_answered(live->watches) ? RECONCILE_PAUSE_MICROS
                                                             : LOADING_PAUSE_MICROS;
    g_source_set_ready_time(live->timer, live->reconciled_at + MAX(pause, live->storm_pause));
}

/* A command that names its workloads draws nothing. It has no use for half a list, and goes on as
 * soon as a list or an answer has come. */
static void reconcile_after(Live *live, ObservationType type)
{
    bool only_named = live->core->options.means;
    if (!only_named || type != OBSERVED_LISTED)
        reconcile_soon(live);
    if (only_named && live->reconcile_due &&
        (type == OBSERVED_LIST_END || type == OBSERVED_STATE || type == OBSERVED_ANSWER))
        g_source_set_ready_time(live->timer, 0);
}

static void reconcile_at_wake(Live *live)
{
    Time wake = model_wake(live->core->model);
    gint64 wait = wake * G_USEC_PER_SEC - kube_client_now(live->client);
    g_source_set_ready_time(live->timer, wake ? live->reconciled_at + MAX(wait, 0) : -1);
}

static bool keeps_crash_logs(const Live *live)
{
    return live->recorder && live->options->crash_logs == CRASH_LOGS_KEEP;
}

/* Nobody may be looking, and a caller's log is still needed to tell what it calls. */
static bool reads_all_logs(const Live *live)
{
    const SessionOptions *options = live->options;
    return options->crash_logs != CRASH_LOGS_OFF &&
           (options->screen_open || keeps_crash_logs(live) ||
            (options->mode != SESSION_ONCE && model_suspects_calls(live->core->model)));
}

static void count_work(Live *live, gint64 micros)
{
    live->worked += micros;
    live->storm_pause = MIN(PAUSE_PER_WORK * live->worked, LONGEST_PAUSE_MICROS);
    if (!live->reconcile_due)
        live->worked = 0;
}

static gboolean reconcile(gpointer data)
{
    Live *live = data;
    Model *model = live->core->model;
    Time now = live_now(live);
    guint limit = live->options->mode == SESSION_ONCE ? 0 : RECONCILE_LIMIT;
    if (!may_reconcile(live)) {
        live->reconcile_due = false;
        g_source_set_ready_time(live->timer, -1);
        return G_SOURCE_CONTINUE;
    }

    bool following = live->options->mode != SESSION_ONCE && model_synced(model);
    gint64 began = g_get_monotonic_time();
    live->reconcile_due = !model_reconcile(model, now, limit);
    live->reconciled_at = g_get_monotonic_time();
    live->shows_screenful = live->listed_workloads == SCREENFUL;
    count_work(live, following ? live->reconciled_at - began : 0);
    if (live->recorder)
        recorder_reconcile(live->recorder, now, limit);
    fetcher_send_all(live->fetcher, reads_all_logs(live));
    fetcher_send(live->fetcher);

    sampler_send(live->sampler);

    if (live->reconcile_due)
        g_source_set_ready_time(live->timer, 0);
    else
        reconcile_at_wake(live);
    if (live->reads_parts)
        watch_set_read_parts(live->watches);
    core_changed(live->core);
    return G_SOURCE_CONTINUE;
}

/* An answer with no lines is left out, so that the file keeps the older format if it can. */
static bool is_recorded(const Live *live, const Observation *observation)
{
    if (observation->fetch == FETCH_LOG_SAMPLE)
        return live->recorder && (lookup_long(observation->object, "read") ||
                                  lookup_bool(observation->object, "refused"));
    if (observation->type != OBSERVED_ANSWER || observation->fetch != FETCH_CRASH_LOG)
        return live->recorder != NULL;
    return keeps_crash_logs(live) && lookup_item(lookup(observation->object, "log"), 0);
}

static void on_observation(const Observation *observation, void *data)
{
    Live *live = data;
    if (live->core->spare && observation->type != OBSERVED_ANSWER)
        model_observe(live->core->spare, observation);
    if (!model_observe(live->core->model, observation))
        return;
    if (observation->fetch == FETCH_LOG_SAMPLE)
        log_counts_drop_text(observation->object, keeps_crash_logs(live));
    if (is_recorded(live, observation))
        recorder_observe(live->recorder, observation);
    if (live->listed_workloads < SCREENFUL && observation->type == OBSERVED_LISTED)
        live->listed_workloads += name_may_be(NULL, observation->resource);
    reconcile_after(live, observation->type);
}

static void on_fetched(FetchType type, const Object *object, json_object *answer, void *data)
{
    Live *live = data;
    if (type == FETCH_REFERENTS)
        on_observation(&(Observation){OBSERVED_ANSWER, live_now(live), &resource_referents,
                                      .object = answer, .fetch = type},
                       live);
    else if (type != FETCH_CONFIG_DATA)
        watch_set_deliver(live->watches, object,
                          (Observation){OBSERVED_ANSWER, .object = answer, .fetch = type});
    else if (live->options->mode != SESSION_ONCE)
        watch_set_fetch_data(live->watches, object);
}

static bool is_read(const char *namespace, const char *name, void *data)
{
    const Live *live = data;
    return model_is_read(live->core->model, &resource_configmaps, namespace, name);
}

static void on_failure(const GError *error, void *data)
{
    Live *live = data;
    core_fail(live->core, error);
}

static void on_recorder_stopped(const GError *error, void *data)
{
    Live *live = data;
    g_autofree char *text = g_strconcat("recording stopped: ", error->message, NULL);
    g_clear_pointer(&live->recorder, recorder_free);
    core_notice(live->core, text);
}

static Time read_clock(void *data)
{
    return live_now(data);
}

static void on_log(const char *line, void *data)
{
    const Live *live = data;
    /* Log lines would overwrite the screen. */
    if (live->options->screen_open && isatty(STDERR_FILENO))
        return;
    g_autofree char *clean = text_scrub(line);
    print(stderr, "%s\n", clean);
}

static void on_warning(const char *text, void *data)
{
    const Live *live = data;
    g_autofree char *clean = text_scrub(text);
    g_autofree char *line = g_strconcat("warning: ", clean, NULL);
    core_notice(live->core, line);
}

static void on_sending(void *data)
{
    const Live *live = data;
    if (live->watches)
        watch_set_note_connection(live->watches);
}

static const SessionListener *terminal_owner(const Live *live)
{
    EACH (const SessionListener, listener, live->core->listeners)
        if (listener->lend_terminal)
            return listener;
    return NULL;
}

static bool lend_terminal(void *live)
{
    const SessionListener *owner = terminal_owner(live);
    return !owner || owner->lend_terminal(owner->data);
}

static void reclaim_terminal(void *live)
{
    const SessionListener *owner = terminal_owner(live);
    if (owner && owner->reclaim_terminal)
        owner->reclaim_terminal(owner->data);
}

/* --cluster and --server lead past the chosen context, so the contexts there count too. */
static bool is_guarded(const Live *live, const KubeConfig *config,
                       bool (*guard)(const Settings *, const char *))
{
    for (const char *const *name = kube_config_reached_contexts(config); *name; name++)
        if (guard(live->options->settings, *name))
            return true;
    return false;
}

bool live_protected(const Live *live)
{
    return is_guarded(live, live->config, settings_protected);
}

static KubeClient *open_client(Live *live, KubeConfig *config, GError **error)
{
    const SessionOptions *options = live->options;
    KubeClientOptions client_options = {
        .read_only = options->read_only || is_guarded(live, config, settings_read_only),
        .dry_runs_only = options->dry_runs_only,
        .transport = options->transport,
        .user_agent = PACKAGE_NAME "/" PACKAGE_VERSION,
        .log = options->log_requests ? on_log : NULL,
        .warning = on_warning,
        .sending = on_sending,
        .lend_terminal = lend_terminal,
        .reclaim_terminal = reclaim_terminal,
        .data = live,
    };
    return kube_client_new(config, &client_options, error);
}

static void start_watches(Live *live, const char *const *namespaces)
{
    SessionCore *core = live->core;
    if (live->recorder)
        recorder_start_run(live->recorder, kube_config_context(live->config),
                           kube_config_server(live->config), namespaces);
    g_clear_pointer(&live->watches, watch_set_free);
    g_clear_pointer(&live->fetcher, fetcher_free);
    g_clear_pointer(&live->sampler, sampler_free);
    g_source_set_ready_time(live->timer, -1);
    live->reconcile_due = live->shows_screenful = false;
    live->listed_workloads = 0;

    core_set_connection(core, kube_config_flags(live->config));
    core_restart(core, kube_config_context(live->config), namespaces);
    live->fetcher = fetcher_new(live->client, live->redactor, core->model, on_fetched, live);
    const SessionOptions *options = live->options;
    live->sampler = sampler_new(live->client, core->model, options->settings->mutes,
                                options->samples_all && options->crash_logs != CRASH_LOGS_OFF,
                                on_fetched, live);
    live->watches = watch_set_new(&(WatchSetSpec){
        .client = live->client,
        .redactor = live->redactor,
        .model = core->model,
        .namespaces = (const char *const *)core->namespaces,
        .secrets = live->options->secrets,
        .latest = live->options->consistent_lists,
        .once = live->options->mode == SESSION_ONCE,
        .workloads_first = live->options->screen_open,
        .outwaits_busy_server = live->options->outwaits_busy_server,
        .observe = on_observation,
        .fail = on_failure,
        .is_read = is_read,
        .data = live,
    });
}

/* A server, user or token from the command line applies only to the first context, so that
 * credentials are never sent to another cluster. */
static KubeConfig *load_config(const Live *live, const char *context, GError **error)
{
    const KubeOverrides *given = &live->options->kube;
    KubeOverrides overrides = *given;
    if (context && !g_str_equal(context, live->first_context))
        overrides = (KubeOverrides){
            .kubeconfig = given->kubeconfig,
            .context = (char *)context,
            .as = given->as,
            .as_uid = given->as_uid,
            .as_groups = given->as_groups,
            .as_user_extra = given->as_user_extra,
            .request_timeout = given->request_timeout,
            .disable_compression = given->disable_compression,
        };
    else if (context)
        overrides.context = (char *)context;
    overrides.namespace = NULL;
    return kube_config_load(&overrides, error);
}

/* Replaces the client, or changes nothing on failure. The caller starts the watches. */
static bool use_context(Live *live, const char *context, GError **error)
{
    g_autoptr(KubeConfig) config = load_config(live, context, error);
    KubeClient *client = config ? open_client(live, config, error) : NULL;
    if (!client)
        return false;
    g_clear_pointer(&live->client, kube_client_free);
    g_clear_pointer(&live->config, kube_config_unref);
    live->client = client;
    live->config = g_steal_pointer(&config);
    return true;
}

static bool open_recorder(Live *live, GError **error)
{
    const SessionOptions *options = live->options;
    if (!options->record)
        return true;
    RecorderSpec spec = {options->record,     options->keep, options->max_size, read_clock,
                         on_recorder_stopped, live,          live->redactor};
    live->recorder = recorder_new(&spec, error);
    return live->recorder != NULL;
}

typedef struct {
    GSource source;
    const Live *live;
} LiveTimer;

/* A command may ask the model for a record between two reconciles. */
static gboolean prepare_timer(GSource *source, int *timeout)
{
    const Live *live = ((LiveTimer *)source)->live;
    *timeout = -1;
    if (live->sampler)
        sampler_send(live->sampler);
    return live->fetcher && fetcher_send(live->fetcher);
}

static gboolean dispatch_timer(G_GNUC_UNUSED GSource *source, GSourceFunc callback, gpointer data)
{
    return callback(data);
}

Live *live_new(SessionCore *core, const SessionOptions *options, const Redactor *redactor,
               GError **error)
{
    static GSourceFuncs timer_funcs = {.prepare = prepare_timer, .dispatch = dispatch_timer};
    Live *live = BOXED(Live, core, options, redactor, .reads_parts = true);
    live->timer = g_source_new(&timer_funcs, sizeof(LiveTimer));
    ((LiveTimer *)live->timer)->live = live;
    g_source_set_callback(live->timer, reconcile, live, NULL);
    g_source_attach(live->timer, NULL);

    if (!use_context(live, NULL, error) || !open_recorder(live, error)) {
        live_free(live);
        return NULL;
    }
    live->first_context = g_strdup(kube_config_context(live->config));
    g_auto(GStrv) namespaces = namespaces_choose(options->all_namespaces, options->kube.namespace,
                                                 options->settings, live->config);
    start_watches(live, (const char *const *)namespaces);
    return live;
}

void live_free(Live *live)
{
    g_clear_pointer(&live->recorder, recorder_free);
    g_clear_pointer(&live->watches, watch_set_free);
    g_clear_pointer(&live->fetcher, fetcher_free);
    g_clear_pointer(&live->sampler, sampler_free);
    g_clear_pointer(&live->client, kube_client_free);
    g_clear_pointer(&live->config, kube_config_unref);
    g_source_destroy(live->timer);
    g_source_unref(live->timer);
    g_free(live->first_context);
    g_free(live);
}

KubeClient *live_client(const Live *live)
{
    return live->client;
}

const KubeConfig *live_config(const Live *live)
{
    return live->config;
}

bool live_want_causes(Live *live, const Workload *workload)
{
    bool awaits = model_hurry_causes(live->core->model, workload);
    if (live->options->crash_logs != CRASH_LOGS_OFF) {
        model_hurry_logs(live->core->model, workload);
        EACH (const Finding, finding, workload->findings)
            awaits |= finding->awaited_log && !finding->log;
    }
    fetcher_send(live->fetcher);
    return awaits;
}

void live_want_configmaps(Live *live, const Workload *workload)
{
    EACH (const ConfigUse, use, workload->edited->template_source->template->uses) {
        const Object *config =
            model_object(live->core->model, use->resource, workload->namespace, use->name);
        if (config && use->resource == &resource_configmaps)
            watch_set_fetch_data(live->watches, config);
    }
}

void live_read_parts(Live *live, bool reads)
{
    live->reads_parts = reads;
    if (reads)
        watch_set_read_parts(live->watches);
}

bool live_is_busy(const Live *live)
{
    return live->reconcile_due || watch_set_is_fetching(live->watches) ||
           fetcher_reads_referents(live->fetcher);
}

void live_want_events(Live *live, const Workload *workload)
{
    watch_set_complete_events(live->watches, workload->namespace);
}

bool live_want_samples(Live *live, const Workload *workload, bool look)
{
    if (live->options->crash_logs == CRASH_LOGS_OFF)
        return false;
    bool awaited = model_hurry_samples(workload, look);
    sampler_send(live->sampler);
    return awaited;
}

void live_acknowledge(Live *live, const Workload *workload, bool acknowledged)
{
    model_acknowledge(live->core->model, workload->uid, acknowledged);
    reconcile_soon(live);
}

Recorder *live_recorder(const Live *live)
{
    return live->recorder;
}

void live_switch_namespaces(Live *live, const char *const *namespaces)
{
    start_watches(live, namespaces);
    core_reset(live->core);
}

bool live_switch_context(Live *live, const char *context, GError **error)
{
    if (!use_context(live, context, error))
        return false;
    const char *own[] = {kube_config_namespace(live->config), NULL};
    live_switch_namespaces(live, live->core->namespaces ? own : NULL);
    return true;
}
