/* Raw objects beside the model that was made of them, so that actions can be planned. */
#pragma once

#include "model/actions/plan.h"
#include "tests/unit/support/model_fixture.h"

enum { CLUSTER_GRACE = 5 };

typedef struct {
    Fixture *fixture;
    GHashTable *raw; /* uid → the object as last put. */
    bool synced;
} RawCluster;

RawCluster *raw_cluster_new(void);
void raw_cluster_free(RawCluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RawCluster, raw_cluster_free)

/* Until raw_cluster_sync(), objects are listed; from then on they are watched, and settled. */
void raw_cluster_put(RawCluster *cluster, const Resource *resource, json_object *object);
void raw_cluster_delete(RawCluster *cluster, const Resource *resource, json_object *object);
void raw_cluster_sync(RawCluster *cluster);

/* Both are about the workload called web. */
Workload *raw_cluster_web(const RawCluster *cluster);
Plan *raw_cluster_plan(const RawCluster *cluster, ActionRequest request);
