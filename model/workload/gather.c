/* Gathers what belongs to a workload from the store's shelves. */
#include <string.h>

#include "model/reconcile.h"
#include "model/store/store_private.h"
#include "model/workload/services.h"

static const GPtrArray *owned_by(Workload *workload, const Object *owner)
{
    return store_read(workload->store, workload, PLACE_OWNED, NULL, owner->uid);
}

static int by_number(gconstpointer one, gconstpointer other)
{
    const Revision *a = (*(Cohort *const *)one)->revision, *b = (*(Cohort *const *)other)->revision;
    return a->number != b->number ? a->number - b->number : strcmp(a->object.name, b->object.name);
}

static void add_cohort(Workload *workload, Side *side, Revision *revision)
{
    Cohort cohort = {object_ref(revision), g_ptr_array_new_with_free_func(object_unref)};
    EACH (Object, object, owned_by(workload, &revision->object))
        if (object->resource == &resource_pods)
            g_ptr_array_add(cohort.pods, object_ref(object));
    g_ptr_array_add(side->cohorts, g_memdup2(&cohort, sizeof cohort));
}

static Cohort *cohort_named(const Side *side, const char *hash)
{
    EACH_REVERSED (Cohort, cohort, side->cohorts)
        if (hash &&
            (cohort->revision->hash == hash || g_str_equal(cohort->revision->object.name, hash)))
            return cohort;
    return NULL;
}

static void count_pods(Cohort *cohort, bool known)
{
    /* In one order, so that the pod a finding names does not depend on how they arrived. */
    g_ptr_array_sort(cohort->pods, object_compare);
    cohort->total = known ? 0 : cohort->revision->total;
    cohort->ready = known ? 0 : cohort->revision->ready;
    EACH (const Pod, pod, known ? cohort->pods : NULL) {
        cohort->total += pod_is_active(pod);
        cohort->ready += pod->state == POD_READY;
    }
}

static Cohort *current_cohort(const Side *side)
{
    const Controller *controller = side->controller;
    if (controller->current_hash)
        return cohort_named(side, controller->current_hash);
    EACH_REVERSED (Cohort, cohort, side->cohorts)
        if (template_equal(cohort->revision->template, controller->template))
            return cohort;
    return NULL;
}

static Side *gather_side(Workload *workload, const Kind *kind, Controller *controller)
{
    Side *side = workload_add_side(workload, kind, controller);
    side->author = controller;
    const GPtrArray *owned = owned_by(workload, &controller->object);
    EACH (Object, object, owned)
        if (object->resource == kind->revisions)
            add_cohort(workload, side, (Revision *)object);
    g_ptr_array_sort(side->cohorts, by_number);
    /* Where the controller owns the pods itself, they name their revision in a label. */
    EACH (Object, object, owned) {
        Cohort *cohort =
            object->resource == &resource_pods ? cohort_named(side, ((Pod *)object)->hash) : NULL;
        if (cohort)
            g_ptr_array_add(cohort->pods, object_ref(object));
    }
    bool pods_known = store_knows(workload->store, &resource_pods, workload->namespace);
    EACH (Cohort, cohort, side->cohorts)
        count_pods(cohort, pods_known);

    side->current = current_cohort(side);
    if (side->current)
        side->counts.updated_ready = side->current->ready;
    else if (store_knows(workload->store, kind->revisions, workload->namespace))
        side->counts.updated_ready = 0;
    return side;
}

/* What was told of a workload before it turned out to be a side of another. */
static void adopt_timeline(Workload *host, Workload *guest)
{
    EACH (Entry, entry, guest->timeline)
        if (entry->type != ENTRY_FINDING && entry->type != ENTRY_CLEARED)
            workload_keep(host, entry);
    g_ptr_array_set_size(guest->timeline, 0);
    g_ptr_array_set_size(guest->findings, 0);
}

Side *workload_join(Workload *workload, const Resource *resource, const char *name)
{
    Store *store = workload->store;
    Controller *controller = store_find(store, workload, resource, name);
    Workload *guest =
        controller ? g_hash_table_lookup(store->workloads, controller->object.uid) : NULL;
    if (!guest || guest == workload || guest->host)
        return NULL;
    if (guest->edited) {
        workload_release_sides(guest);
        adopt_timeline(workload, guest);
        store_mark(store, guest); /* So that it gives up its shelves. */
    }
    guest->host = workload;
    return gather_side(workload, guest->own_kind, controller);
}

static int by_release_number(gconstpointer one, gconstpointer other)
{
    return (*(Release *const *)one)->number - (*(Release *const *)other)->number;
}

static void gather_releases(Workload *workload)
{
    Store *store = workload->store;
    EACH (Release, release, controller_releases(workload->edited->controller, store, workload))
        g_ptr_array_add(workload->releases, object_ref(release));
    g_ptr_array_sort(workload->releases, by_release_number);

    Release *newest = each_last(workload->releases);
    if (newest && g_str_equal(newest->status, "failed") && !newest->error && !newest->asked &&
        store_knows(store, &resource_secrets, newest->object.namespace)) {
        newest->asked = true;
        store->unanswered++;
        g_ptr_array_add(store->questions, object_ref(newest));
    }
}

static const Kind *running_kind(Workload *workload)
{
    const Kind *kind;
    for (guint i = 0; (kind = kind_at(i)); i++)
        if (kind->claims && kind->claims(workload))
            return kind;
    return workload->own_kind;
}

void review_compose(Workload *workload)
{
    if (workload->host)
        return;
    workload_release_sides(workload);
    const Kind *kind = workload->own_kind;
    Controller *controller =
        workload->deleted ? workload->deleted
                          : store_find(workload->store, workload, kind->resource, workload->name);
    if (!controller)
        return;
    workload->edited = workload->serving = gather_side(workload, kind, controller);
    workload->paused = controller->paused;
    workload->verdict = VERDICT_NONE;
    if (workload->deleted) {
        workload->serving->counts = (Counts){.desired = controller->counts.desired};
        services_gather(workload);
        return;
    }
    workload->kind = running_kind(workload);
    if (workload->kind->compose)
        workload->kind->compose(workload);
    gather_releases(workload);
    workload->autoscaler =
        object_ref(controller_autoscaler(workload->serving->controller, workload->store, workload));
    services_gather(workload);
}
