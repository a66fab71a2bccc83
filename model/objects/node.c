#include "model/objects/node.h"

#include "model/objects/container_exit.h"
#include "model/objects/managed_fields.h"
#include "util/each.h"
#include "util/intern.h"
#include "util/json_path.h"

const Node *node_find(Store *store, Subscriber *subscriber, const char *name)
{
    return name ? each_at(store_read(store, subscriber, resource_nodes.plural, NULL, name), 0)
                : NULL;
}

bool taint_means_unwell(const char *key)
{
    return key && (g_str_has_prefix(key, "node.kubernetes.io/") ||
                   g_str_has_prefix(key, "node.cloudprovider.kubernetes.io/"));
}

static void node_clear(gpointer data)
{
    Node *node = data;
    intern_unref(node->message);
    intern_unref(node->cordoned_by);
    intern_unref(node->drain_taint);
    intern_unref(node->taint);
}

static void read_cordon(Node *node, json_object *redacted)
{
    node->cordoned = lookup_bool(redacted, "spec.unschedulable");
    EACH_ITEM (entry, lookup(redacted, "metadata.managedFields")) {
        if (node->cordoned && !node->cordoned_by &&
            lookup(entry, "fieldsV1.f:spec.f:unschedulable")) {
            node->cordoned_by = lookup_interned(entry, "manager");
            node->cordoned_at = lookup_time(entry, "time");
        }
    }
}

/* Karpenter and the cluster autoscaler drain a node behind a taint, with no cordon. */
static void read_taints(Node *node, json_object *redacted)
{
    static const char keys[] =
        "karpenter.sh/disrupted karpenter.sh/disruption ToBeDeletedByClusterAutoscaler";
    json_object *chosen = NULL;
    EACH_ITEM (taint, lookup(redacted, "spec.taints")) {
        if ((!chosen || taint_means_unwell(lookup_text(taint, "key"))) &&
            !lookup_is(taint, "effect", "PreferNoSchedule") &&
            !lookup_is(taint, "key", "node.kubernetes.io/unschedulable"))
            chosen = taint;
        if (!node->drain_taint && text_among(lookup_text(taint, "key"), keys)) {
            node->drain_taint = lookup_interned(taint, "key");
            node->tainted_at = managers_spec_written(redacted, "taints");
        }
    }
    node->taint = lookup_interned(chosen, "key");
}

/* The kubelet dates a heartbeat as it sends it, and the server dates that write. */
static int read_clock_lag(json_object *redacted, json_object *ready)
{
    Time written = 0;
    EACH_ITEM (entry, lookup(redacted, "metadata.managedFields"))
        if (lookup_is(entry, "manager", "kubelet") && lookup_is(entry, "subresource", "status"))
            written = lookup_time(entry, "time");
    return clock_lag_between(written, lookup_time(ready, "lastHeartbeatTime"));
}

static Object *read_node(json_object *redacted)
{
    Node *node = object_new(sizeof *node, redacted, object_key_by_name(&resource_nodes, redacted),
                            node_clear);
    json_object *ready = lookup_condition(redacted, "Ready");
    node->ready = lookup_is(ready, "status", "True");
    node->ready_changed = lookup_time(ready, "lastTransitionTime");
    node->message = node->ready ? NULL : lookup_interned(ready, "message");
    node->clock_lag = read_clock_lag(redacted, ready);
    read_cordon(node, redacted);
    read_taints(node, redacted);
    return &node->meta;
}

/* A kubelet reports its node's status all the time, which must not wake the workloads on it. */
static bool is_same(const Object *before, const Object *after)
{
    const Node *one = (const Node *)before, *other = (const Node *)after;
    return one->ready == other->ready && one->ready_changed == other->ready_changed &&
           one->message == other->message && one->cordoned == other->cordoned &&
           one->drain_taint == other->drain_taint && one->taint == other->taint &&
           ABS(one->clock_lag - other->clock_lag) <= REPORTED_WITHIN;
}

static void node_update(const Update *update)
{
    Node *node = (Node *)update->after;
    if (node && node->cordoned)
        store_add_key(update->store, &node->meta, index_key(INDEX_CORDONED_NODES, NULL, ""));
    if (node && node->taint && !node->cordoned)
        store_add_key(update->store, &node->meta, index_key(INDEX_TAINTED_NODES, NULL, ""));
}

const Resource resource_nodes = {
    .plural = "nodes",
    .kind = "Node",
    .api = "/api/v1",
    .projection = PROJECT_IDENTITY
    "managedFields{manager,time,subresource,fieldsV1{f:spec{f:unschedulable,f:taints}}}},"
    "spec{unschedulable,taints{key,effect}},"
    "status{conditions{type,status,message,lastTransitionTime,lastHeartbeatTime}}",
    .optional = true,
    .cluster_scoped = true,
    .read = read_node,
    .is_same = is_same,
    .update = node_update,
};
