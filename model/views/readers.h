/* The workloads that read a Secret or a ConfigMap, and those that have pods on a node. These
 * functions look at each workload that they are given, such as model_workloads(). */
#pragma once

#include "model/objects/node.h"
#include "model/workload/workload.h"

/* The worst first. */
typedef enum {
    READER_MISSING,    /* The object does not exist. */
    READER_STALE,      /* Pods have the old value, and nothing is going to restart them. */
    READER_RESTARTING, /* Pods have the old value, and a rollout or a reloader will replace them. */
    READER_UNKNOWN, /* The object or the pods cannot be read, or a write may have changed nothing.
                     */
    READER_CURRENT, /* The pods started after the change, or the kubelet refreshes their mount. */
} ReaderState;

/* "missing", "stale", "restarting", "unknown", "current" */
const char *reader_state_name(ReaderState state);

typedef struct {
    Workload *workload;
    ReaderState state;
    bool at_start;        /* It reads the object by environment or subPath. */
    int stale_pods;       /* How many pods started before the change. */
    const char *reloader; /* The id of the operator that is set to restart it, or NULL. */
} Reader;

/* Reader, for each of `workloads` that reads the object: the worst first, then by name. `resource`
 * is &resource_secrets or &resource_configmaps. The caller owns the array. */
GPtrArray *view_readers(const GPtrArray *workloads, const Resource *resource, const char *namespace,
                        const char *name);

typedef struct {
    Workload *workload;
    int pods; /* On this node, including terminating ones. */
    int ready;
    int ready_elsewhere;
} NodeTenant;

/* NodeTenant, for each of `workloads` that has a pod on the node, in the order given. */
GPtrArray *view_node_workloads(const GPtrArray *workloads, const char *node);
