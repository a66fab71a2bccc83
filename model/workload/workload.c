#include "model/workload/workload.h"

#include <string.h>

#include "model/store/store_private.h"

const char *workload_state_name(WorkloadState state)
{
    static const char *const names[] = {
        [STATE_DOWN] = "down",       [STATE_STUCK] = "stuck",   [STATE_DEGRADED] = "degraded",
        [STATE_ROLLING] = "rolling", [STATE_PAUSED] = "paused", [STATE_HEALTHY] = "healthy",
        [STATE_IDLE] = "idle",
    };
    return names[state];
}

static void cohort_free(gpointer data)
{
    Cohort *cohort = data;
    object_unref(cohort->revision);
    g_ptr_array_unref(cohort->pods);
    g_free(cohort);
}

static void side_free(gpointer data)
{
    Side *side = data;
    object_unref(side->controller);
    g_ptr_array_unref(side->cohorts);
    g_free(side);
}

static void endpoint_free(gpointer data)
{
    object_unref(((Endpoint *)data)->service);
    g_free(data);
}

static void canary_free(CanaryProgress *canary)
{
    g_free(canary->name);
    g_free(canary->phase);
    g_ptr_array_unref(canary->messages);
    g_free(canary);
}

Workload *workload_new(Store *store, const Kind *kind, const Object *controller)
{
    Workload *workload = g_new0(Workload, 1);
    workload->uid = g_strdup(controller->uid);
    workload->namespace = g_strdup(controller->namespace);
    workload->name = g_strdup(controller->name);
    workload->kind = workload->own_kind = kind;
    workload->store = store;
    workload->sides = g_ptr_array_new_with_free_func(side_free);
    workload->findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    workload->timeline = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free);
    workload->releases = g_ptr_array_new_with_free_func(object_unref);
    workload->endpoints = g_ptr_array_new_with_free_func(endpoint_free);
    workload->readings = g_ptr_array_new();
    workload->labels = labels_new();
    return workload;
}

void workload_free(Workload *workload)
{
    if (workload->dirty)
        g_queue_unlink(&workload->store->dirty, &workload->turn);
    g_clear_pointer(&workload->alarm, g_sequence_remove);
    store_forget(workload->store, workload->readings);
    g_clear_pointer(&workload->canary, canary_free);
    object_unref(workload->autoscaler);
    object_unref(workload->stray_service);
    object_unref(workload->deleted);
    g_ptr_array_unref(workload->sides);
    g_ptr_array_unref(workload->findings);
    g_ptr_array_unref(workload->timeline);
    g_ptr_array_unref(workload->releases);
    g_ptr_array_unref(workload->endpoints);
    labels_free(workload->labels);
    g_free(workload->uid);
    g_free(workload->namespace);
    g_free(workload->name);
    g_free(workload);
}

Side *workload_add_side(Workload *workload, const Kind *kind, Controller *controller)
{
    Side side = {.controller = object_ref(controller),
                 .kind = kind,
                 .counts = controller->counts,
                 .cohorts = g_ptr_array_new_with_free_func(cohort_free)};
    g_ptr_array_add(workload->sides, g_memdup2(&side, sizeof side));
    return each_last(workload->sides);
}

void workload_release_sides(Workload *workload)
{
    EACH (const Side, side, workload->sides) {
        Workload *guest =
            g_hash_table_lookup(workload->store->workloads, side->controller->object.uid);
        if (guest && guest->host == workload) {
            guest->host = NULL;
            store_mark(workload->store, guest);
        }
    }
    g_ptr_array_set_size(workload->sides, 0);
    g_ptr_array_set_size(workload->releases, 0);
    g_ptr_array_set_size(workload->endpoints, 0);
    g_clear_pointer(&workload->canary, canary_free);
    object_unref(g_steal_pointer(&workload->autoscaler));
    object_unref(g_steal_pointer(&workload->stray_service));
    workload->edited = workload->serving = NULL;
    workload->last_change = NULL;
}

CanaryProgress *workload_set_canary(Workload *workload, const char *provider, const char *name,
                                    const char *phase)
{
    g_clear_pointer(&workload->canary, canary_free);
    CanaryProgress canary = {provider,
                             g_strdup(name),
                             g_strdup(phase),
                             .weight = -1,
                             .step = -1,
                             .steps = -1,
                             .failed_checks = -1,
                             .threshold = -1,
                             .messages = g_ptr_array_new_with_free_func(object_unref)};
    workload->canary = g_memdup2(&canary, sizeof canary);
    return workload->canary;
}

const Finding *workload_worst(const Workload *workload)
{
    const Finding *first = each_at(workload->findings, 0);
    return first && !first->faded ? first : NULL;
}

int workload_rank(const Workload *workload)
{
    const Finding *worst = workload_worst(workload);
    /* A note on a healthy workload must not lift it above one that is in trouble. */
    int severity = worst && worst->severity > SEVERITY_INFO ? (int)worst->severity : SEVERITY_INFO;
    if (workload->state == STATE_DOWN)
        severity = SEVERITY_ERROR;
    int state = (int)MIN(workload->state, STATE_HEALTHY);
    return ((SEVERITY_ERROR - severity) * (STATE_HEALTHY + 1) + state) * 2 + !worst;
}

int workload_compare(gconstpointer one, gconstpointer other)
{
    const Workload *a = *(Workload *const *)one, *b = *(Workload *const *)other;
    int order = workload_rank(a) - workload_rank(b);
    order = order ? order : strcmp(a->namespace, b->namespace);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : strcmp(a->own_kind->name, b->own_kind->name);
}

const Cohort *side_cohort(const Side *side, int number)
{
    EACH_REVERSED (const Cohort, cohort, side->cohorts) {
        const GArray *earlier = cohort->revision->earlier;
        if (cohort->revision->number == number)
            return cohort;
        for (guint i = 0; earlier && i < earlier->len; i++)
            if (g_array_index(earlier, int, i) == number)
                return cohort;
    }
    return NULL;
}

const GPtrArray *side_new_pods(const Side *side)
{
    return side->current ? side->current->pods : NULL;
}

bool workload_knows_pods(const Workload *workload, const Side *side)
{
    return store_knows(workload->store, &resource_pods, workload->namespace) &&
           store_knows(workload->store, side->kind->revisions, workload->namespace);
}

const Source *workload_missing_evidence(const Workload *workload)
{
    const Resource *const needed[] = {&resource_pods, workload->own_kind->revisions};
    for (guint i = 0; i < G_N_ELEMENTS(needed); i++) {
        const Source *source = store_source(workload->store, needed[i], workload->namespace);
        if (source && !source->listed)
            return source;
    }
    return NULL;
}

int cohort_pods_older_than(const Cohort *cohort, Time time)
{
    int count = 0;
    EACH (const Pod, pod, cohort ? cohort->pods : NULL)
        count += pod_is_active(pod) && pod->started && pod->started < time;
    return count;
}
