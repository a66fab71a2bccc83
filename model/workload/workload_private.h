/* The half of a workload that only the model uses: its place in the store and in the queues. */
#pragma once

#include "model/workload/workload.h"

typedef struct {
    Workload workload;
    Subscriber subscriber;
    Store *store;
    const Kind *own_kind; /* Its object's kind, also while another kind runs it. */
    Workload *parent;     /* The workload that it is a side of; it then has no row. */
    Time evaluated_at;    /* The time that the rules last took for now. */
    Time wake;            /* When to evaluate it again even if nothing changes, or 0. */
    GSequenceIter *alarm; /* Its place among the workloads that have a `wake`. */
} WorkloadPrivate;

static inline WorkloadPrivate *workload_private(const Workload *workload)
{
    return (WorkloadPrivate *)workload;
}

static inline Store *workload_store(const Workload *workload)
{
    return workload_private(workload)->store;
}

static inline Subscriber *workload_subscriber(Workload *workload)
{
    return &workload_private(workload)->subscriber;
}

/* NULL for NULL. */
Workload *workload_of_subscriber(Subscriber *subscriber);
/* Also finds a workload that has no row. Returns NULL if there is none. */
Workload *workload_with_uid(const Store *store, const char *uid);

/* Makes a workload for `object`, which the store owns until workload_remove(). */
void workload_create(Store *store, const Kind *kind, const Object *object);
void workload_remove(Workload *workload);
/* Queues the workload to be gathered and evaluated. */
void workload_mark(Workload *workload);

Side *workload_add_side(Workload *workload, const Kind *kind, WorkloadObject *object);
/* Drops all that was gathered. Further sides get their own rows back. */
void workload_release_sides(Workload *workload);
/* Gives the workload a canary whose numbers are all -1. */
CanaryProgress *workload_set_canary(Workload *workload, const char *provider, const char *name,
                                    const char *phase);

/* The objects under an index key, as store_read() gives them. workload_subscribe() also has the
 * workload reconciled when they change. */
const GPtrArray *workload_lookup(const Workload *workload, const char *relation,
                                 const char *namespace, const char *name);
const GPtrArray *workload_subscribe(Workload *workload, const char *relation, const char *namespace,
                                    const char *name);
/* Subscribes to the object of this name in the workload's namespace, and returns it or NULL. */
gpointer workload_find(Workload *workload, const Resource *resource, const char *name);
