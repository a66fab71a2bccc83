#include "model/model.h"

#include "model/diagnosis/calls.h"
#include "model/diagnosis/explain.h"
#include "model/faults/logs.h"
#include "model/ingest.h"
#include "model/objects/referent.h"
#include "model/reconcile.h"
#include "model/store/store_private.h"
#include "model/workload/gather.h"

typedef enum {
    PHASE_LOADING,    /* Rows are updated, but no rule runs on incomplete data. */
    PHASE_REBUILDING, /* Every source has answered, and each workload's past is being rebuilt. */
    PHASE_SYNCED,
} Phase;

struct Model {
    Store *store;
    Journal *journal;
    Diagnosis *diagnosis;
    Episodes *episodes;
    Focus focus;
    Phase phase;
    guint64 version;
    GSequence *alarms; /* Workload, by its `wake`. */
};

Model *model_new(const ModelOptions *options)
{
    Model *model = g_new0(Model, 1);
    model->store = store_new(options);
    model->journal = journal_new(options->actors);
    model->diagnosis = diagnosis_new(model->store, model->journal);
    model->episodes = episodes_new();
    model->alarms = g_sequence_new(NULL);
    focus_init(&model->focus, model->store);
    return model;
}

void model_free(Model *model)
{
    store_free(model->store);
    diagnosis_free(model->diagnosis);
    episodes_free(model->episodes);
    g_sequence_free(model->alarms);
    journal_free(model->journal);
    g_free(model);
}

bool model_free_some(Model *model)
{
    enum { SOME_WORKLOADS = 100, SOME_OBJECTS = 1000 };
    Store *store = model->store;
    GHashTableIter iterator;
    g_autoptr(GPtrArray) some = g_ptr_array_new();
    g_hash_table_iter_init(&iterator, store->subscribers);
    for (gpointer next;
         some->len < SOME_WORKLOADS && g_hash_table_iter_next(&iterator, NULL, &next);)
        g_ptr_array_add(some, next);
    EACH (Subscriber, subscriber, some)
        store_remove_subscriber(store, subscriber);
    if (some->len)
        return true;

    int left = SOME_OBJECTS;
    EACH (const Source, source, store->sources)
        for (g_hash_table_iter_init(&iterator, source->objects);
             left && g_hash_table_iter_next(&iterator, NULL, NULL); left--)
            g_hash_table_iter_remove(&iterator);
    return !left;
}

static Time earliest_since(const Model *model, bool or_forbidden)
{
    Time since = 0;
    EACH (const Source, source, model->store->sources_not_live)
        if (source_is_lost(source) && (or_forbidden || source->state == SOURCE_STALE) &&
            (!since || source->since < since))
            since = source->since;
    return since;
}

Time model_stale_since(const Model *model)
{
    return earliest_since(model, true);
}

Doubt model_doubt(const Model *model, const AllClear *all_clear, const GPtrArray *workloads)
{
    Doubt doubt = evidence_doubt(model->store, all_clear, NULL);
    if (!doubt.why && model->focus.narrow && !each_at(workloads, 0))
        return (Doubt){"only a part of the cluster was read"};
    EACH (const Workload, workload, workloads)
        if (!doubt.why)
            doubt = workload_doubt(workload, all_clear);
    return doubt.why || model_synced(model) ? doubt : (Doubt){"the cluster is still being read"};
}

/* The source's objects stay until its list ends, and no rule runs meanwhile. */
static void start_over(Model *model, Source *source, SourcePart part)
{
    source->part = part;
    source->listed = source->was_live = false;
    model->phase = PHASE_LOADING;
}

static void change_state(Model *model, Source *source, const Observation *observation)
{
    SourceState was = source->state, state = observation->state;
    /* A stale source stays stale while it is listed again. One that never had a list has nothing
     * old to show, so the list of its new part is awaited like a first one. */
    bool stays_stale =
        was == SOURCE_STALE && state == SOURCE_LOADING && (source->listed || !observation->part);
    if (observation->part)
        start_over(model, source, *observation->part);
    if (stays_stale)
        return;
    g_free(source->message);
    source->message = g_strdup(observation->message);
    if (state == was)
        return;
    store_set_source_state(model->store, source, state);
    if (was == SOURCE_STALE)
        source->resumed = observation->time;
    if (state == SOURCE_LIVE)
        source->since = 0;
    else if (!source->since && state != SOURCE_LOADING)
        source->since = observation->since ? observation->since : observation->time;

    if (source_is_lost(source) &&
        (state == SOURCE_STALE || source->was_live || !source->resource->optional))
        journal_open_gap(model->journal, source);
    if (!earliest_since(model, false))
        journal_close_gap(model->journal, observation->time);
    if (state == SOURCE_FORBIDDEN || state == SOURCE_ABSENT || state == SOURCE_OFF)
        ingest_drop_source(model->store, model->journal, source, observation->time);
    /* A finding that was kept while its source was lost may clear now. */
    if (was != SOURCE_LOADING || model_synced(model))
        store_mark_all(model->store, source->resource->home_namespace ? NULL : source->scope);
}

bool model_observe(Model *model, const Observation *observation)
{
    model->store->now = observation->time;
    if (observation->resource == &resource_referents) {
        referents_answer(model->store, observation->object);
        return true;
    }
    Source *source = store_ensure_source(model->store, observation->resource, observation->scope);
    Journal *journal = model->journal;
    journal->began = journal->began ? journal->began : observation->time;
    guint64 before = journal->version;
    if (observation->type == OBSERVED_STATE)
        change_state(model, source, observation);
    else if (!ingest_observe(model->store, journal, source, observation))
        return false;
    /* A change raises the version later, and only if a workload subscribes to the object,
     * unless it entered the journal. */
    model->version += observation->type != OBSERVED_CHANGE || journal->version != before;
    return true;
}

static int by_wake(gconstpointer one, gconstpointer other, gpointer data G_GNUC_UNUSED)
{
    const Workload *a = one, *b = other;
    return workload_private(a)->wake != workload_private(b)->wake
               ? (workload_private(a)->wake < workload_private(b)->wake ? -1 : 1)
               : g_strcmp0(a->uid, b->uid);
}

static Workload *next_alarm(const Model *model)
{
    GSequenceIter *first = g_sequence_get_begin_iter(model->alarms);
    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

static void set_alarm(Model *model, Workload *workload, Time wake)
{
    g_clear_pointer(&workload_private(workload)->alarm, g_sequence_remove);
    workload_private(workload)->wake = wake;
    if (wake)
        workload_private(workload)->alarm =
            g_sequence_insert_sorted(model->alarms, workload, by_wake, NULL);
}

Time model_wake(const Model *model)
{
    const Workload *workload = next_alarm(model);
    Time alarm = workload ? workload_private(workload)->wake : 0, sync = gitops_wake(model->store);
    return alarm && sync ? MIN(alarm, sync) : MAX(alarm, sync);
}

static void refocus(Model *model)
{
    focus_update(&model->focus);
    if (!focus_is_covered(&model->focus))
        model->phase = PHASE_LOADING;
}

/* Gathers the whole batch before evaluating, since one workload may become a side of another. */
static guint reconcile_batch(Model *model, Time now, guint limit)
{
    Store *store = model->store;
    g_autoptr(GPtrArray) batch = g_ptr_array_new();
    for (Workload *workload;
         batch->len < limit && (workload = workload_of_subscriber(store_next_dirty(store)));) {
        g_ptr_array_add(batch, workload);
        store_begin_reading(workload_subscriber(workload));
        workload_gather(workload);
    }
    if (!store->dirty.length || model->phase != PHASE_LOADING)
        refocus(model);
    EACH (Workload, workload, batch) {
        set_alarm(model, workload,
                  workload_evaluate(workload, now, model->phase != PHASE_LOADING, &model->focus));
        explain_workload(model->diagnosis, workload);
        episodes_follow_workload(model->episodes, workload);
        workload->version = ++model->version;
    }
    EACH (Workload, workload, batch)
        store_end_reading(store, workload_subscriber(workload));
    EACH (Workload, workload, batch)
        if ((workload->deleted || workload_private(workload)->retired) &&
            !workload_private(workload)->wake && !workload->stale_since) {
            journal_close(model->journal, workload->timeline);
            workload_remove(workload);
        }
    return batch->len;
}

static bool all_answered(const Model *model)
{
    EACH (const Source, source, model->store->sources_not_live)
        if (source->state == SOURCE_LOADING && !source->listed && !source->resource->home_namespace)
            return false;
    return model->store->sources->len && !model_awaits_answers(model) &&
           focus_is_covered(&model->focus);
}

static void become_synced(Model *model, Time now)
{
    model->phase = PHASE_SYNCED;
    model->version++;
    if (model->journal->start->len)
        return;
    Entry *synced =
        entry_new(ENTRY_SYNCED, now, (Author){ACTOR_SELF, CERTAINTY_SEEN},
                  g_strdup("watching began; the above comes from the cluster's records"));
    journal_add(model->journal, model->journal->start, synced);
}

static void reconcile_incidents(Model *model, Time now)
{
    if (!explain_incidents(model->diagnosis, model->phase != PHASE_LOADING))
        return;
    model->version++;
    g_autoptr(GPtrArray) incidents = model_incidents(model);
    episodes_follow_incidents(model->episodes, incidents, now);
}

bool model_reconcile(Model *model, Time now, guint limit)
{
    model->store->now = now;
    gitops_expire_obstacles(model->store, now);
    for (Workload *workload;
         (workload = next_alarm(model)) && workload_private(workload)->wake <= now;) {
        set_alarm(model, workload, 0);
        workload_mark(workload);
    }
    for (guint left = limit ? limit : G_MAXUINT;;) {
        bool idle = !model->store->dirty.length;
        if (idle)
            refocus(model);
        if (idle || (!left && model->phase == PHASE_SYNCED))
            reconcile_incidents(model, now);
        if (!idle && !left)
            return false;
        if (model->store->dirty.length) {
            left -= reconcile_batch(model, now, left);
        } else if (model->phase == PHASE_LOADING && all_answered(model)) {
            model->phase = PHASE_REBUILDING;
            store_mark_all(model->store, NULL);
        } else {
            if (model->phase == PHASE_REBUILDING)
                become_synced(model, now);
            return true;
        }
    }
}

bool model_part(const Model *model, const Resource *resource, const char *scope, SourcePart *part)
{
    return focus_part(&model->focus, resource, scope, part);
}

bool model_is_narrow(const Model *model)
{
    return model->focus.narrow;
}

bool model_is_read(const Model *model, const Resource *resource, const char *namespace,
                   const char *name)
{
    return store_key_subscribers(model->store, resource->plural, namespace, name) != NULL;
}

const Fetch *model_take_fetch(Model *model, bool any)
{
    return fetch_take(model->store, any);
}

const Fetch *model_take_referents(Model *model)
{
    return fetch_take_referents(model->store);
}

bool model_hurry_causes(Model *model, const Workload *workload)
{
    if (!model->store->fetches.awaited[FETCH_REFERENTS])
        return false;
    bool awaits = false;
    g_autoptr(GPtrArray) asked =
        store_subscribed(&workload_private(workload)->subscriber, &resource_referents);
    EACH (const Referents, referents, asked) {
        if (referents->state != REFERENTS_UNREAD)
            continue;
        fetch_hurry(model->store, FETCH_REFERENTS, referents->meta.uid);
        awaits = true;
    }
    return awaits;
}

const Fetch *model_take_sample(Model *model, bool any)
{
    return fetch_take_sample(model->store, any);
}

bool model_hurry_samples(const Workload *workload, bool look)
{
    return log_samples_hurry(workload, look);
}

void model_hurry_logs(Model *model, const Workload *workload)
{
    EACH (const Finding, finding, workload->findings)
        if (finding->awaited_log)
            fetch_hurry(model->store, FETCH_CRASH_LOG, finding->awaited_log);
}

bool model_suspects_calls(const Model *model)
{
    return calls_are_suspected(model->store);
}

GPtrArray *model_suspects(const Model *model)
{
    GPtrArray *suspects = model_workloads(model);
    EACH_REVERSED (const Workload, workload, suspects)
        if (!calls_suspect(workload))
            g_ptr_array_remove_index_fast(suspects, workload_index);
    g_ptr_array_sort(suspects, workload_compare);
    return suspects;
}

void model_acknowledge(Model *model, const char *uid, bool acknowledged)
{
    Workload *workload = model_workload(model, uid);
    if (!workload)
        return;
    EACH (Finding, finding, workload->findings)
        if (acknowledged ? finding_is_past_warning(finding) : finding->acknowledged)
            finding->acknowledged = finding->aged = acknowledged;
    g_ptr_array_sort(workload->findings, finding_compare);
    workload_mark(workload);
}

void model_set_prospect(Model *model, const struct Prospect *prospect)
{
    model->store->options.prospect = prospect;
    model->focus.fixed = true;
    store_mark_all(model->store, NULL);
}

bool model_awaits_answers(const Model *model)
{
    return model->store->fetches.awaited[FETCH_HELM_RECORD];
}

void model_give_up_answers(Model *model)
{
    fetch_give_up(model->store, FETCH_HELM_RECORD);
}

bool model_synced(const Model *model)
{
    return model->phase == PHASE_SYNCED;
}

bool model_is_behind(const Model *model)
{
    return model->store->dirty.length;
}

void model_listen(Model *model, ModelListener listener, gpointer data)
{
    model->journal->listener = listener;
    model->journal->listener_data = data;
}

guint64 model_version(const Model *model)
{
    return model->version;
}

GPtrArray *model_workloads(const Model *model)
{
    GPtrArray *rows = g_ptr_array_sized_new(g_hash_table_size(model->store->subscribers));
    EACH_VALUE (Subscriber, subscriber, model->store->subscribers)
        if (workload_has_row(workload_of_subscriber(subscriber)) &&
            !workload_private(workload_of_subscriber(subscriber))->retired)
            g_ptr_array_add(rows, workload_of_subscriber(subscriber));
    return rows;
}

Workload *model_workload(const Model *model, const char *uid)
{
    Workload *workload = uid ? workload_with_uid(model->store, uid) : NULL;
    return workload_has_row(workload) ? workload : NULL;
}

GPtrArray *model_incidents(const Model *model)
{
    return diagnosis_incidents(model->diagnosis);
}

const Incident *model_incident(const Model *model, const char *id)
{
    const Incident *incident = diagnosis_find(model->diagnosis, id);
    return incident && incident->stands ? incident : NULL;
}

GPtrArray *model_releases(const Model *model)
{
    return diagnosis_releases(model->diagnosis);
}

const Release *model_release(const Model *model, const char *id)
{
    const Incident *incident = diagnosis_find(model->diagnosis, id);
    return incident ? incident->release : NULL;
}

const Episodes *model_episodes(const Model *model)
{
    return model->episodes;
}

void model_inherit_episodes(Model *model, Model *previous)
{
    Episodes *empty = model->episodes;
    model->episodes = previous->episodes;
    previous->episodes = empty;
    episodes_leave(model->episodes, previous->store->now);
}

const Object *model_object(const Model *model, const Resource *resource, const char *namespace,
                           const char *name)
{
    return each_at(store_read(model->store, NULL, resource->plural, namespace, name), 0);
}

GPtrArray *model_timeline(const Model *model, const GPtrArray *workloads)
{
    g_autoptr(GPtrArray) all = workloads ? NULL : model_workloads(model);
    GPtrArray *entries = g_ptr_array_new();
    EACH (const Workload, workload, workloads ? workloads : all)
        g_ptr_array_extend(entries, workload->timeline, NULL, NULL);
    if (!workloads)
        g_ptr_array_extend(entries, model->journal->incidents, NULL, NULL);
    g_ptr_array_extend(entries, model->journal->gaps, NULL, NULL);
    g_ptr_array_extend(entries, model->journal->start, NULL, NULL);
    g_ptr_array_sort(entries, entry_compare);
    return entries;
}

const Journal *model_journal(const Model *model)
{
    return model->journal;
}

const GPtrArray *model_sources(const Model *model)
{
    return model->store->sources;
}

const GPtrArray *model_gaps(const Model *model)
{
    return model->journal->gaps;
}
