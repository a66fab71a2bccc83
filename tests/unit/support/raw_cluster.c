#include "tests/unit/support/raw_cluster.h"

static void release(gpointer object)
{
    json_object_put(object);
}

Cluster *cluster_new(void)
{
    Cluster *cluster = g_new0(Cluster, 1);
    cluster->fixture = fixture_new_with_grace(CLUSTER_GRACE);
    cluster->raw = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release);
    return cluster;
}

void cluster_free(Cluster *cluster)
{
    fixture_free(cluster->fixture);
    g_hash_table_unref(cluster->raw);
    g_free(cluster);
}

void cluster_put(Cluster *cluster, const Resource *resource, json_object *object)
{
    g_hash_table_insert(cluster->raw, g_strdup(lookup_text(object, "metadata.uid")),
                        patch_copy(object));
    fixture_observe(cluster->fixture, cluster->synced ? OBSERVED_CHANGE : OBSERVED_LISTED, resource,
                    object);
    if (cluster->synced)
        fixture_settle(cluster->fixture);
}

void cluster_delete(Cluster *cluster, const Resource *resource, json_object *object)
{
    g_hash_table_remove(cluster->raw, lookup_text(object, "metadata.uid"));
    fixture_observe(cluster->fixture, OBSERVED_DELETION, resource, object);
    if (cluster->synced)
        fixture_settle(cluster->fixture);
}

void cluster_sync(Cluster *cluster)
{
    cluster->synced = true;
    fixture_sync(cluster->fixture);
}

Workload *cluster_web(const Cluster *cluster)
{
    Workload *web = fixture_workload(cluster->fixture, "web");
    assert_non_null(web);
    return web;
}

Plan *cluster_plan(const Cluster *cluster, ActionRequest request)
{
    Fixture *fixture = cluster->fixture;
    Plan *plan = plan_new(cluster_web(cluster),
                          &(PlanInput){request, fixture->now, cluster->raw, &fixture->cleaner});
    assert_int_equal(plan->wanted->len, 0);
    return plan;
}
