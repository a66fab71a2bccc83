/* Raw objects beside the model that was made of them, so that actions can be planned. */
#pragma once

#include "model/actions/plan_builder.h"
#include "tests/unit/support/model_fixture.h"

enum { CLUSTER_GRACE = 5 };

typedef struct {
    Fixture *fixture;
    GHashTable *raw; /* uid → the object as last put. */
    bool synced;
} Cluster;

Cluster *cluster_new(void);
void cluster_free(Cluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cluster, cluster_free)

/* Until cluster_sync(), objects are listed; from then on they are watched, and settled. */
void cluster_put(Cluster *cluster, const Resource *resource, json_object *object);
void cluster_delete(Cluster *cluster, const Resource *resource, json_object *object);
void cluster_sync(Cluster *cluster);

/* Both are about the workload called web. */
Workload *cluster_web(const Cluster *cluster);
Plan *cluster_plan(const Cluster *cluster, ActionRequest request);
