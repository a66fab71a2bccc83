/* The Secrets and ConfigMaps that a workload reads, and whether its pods have their values. */
#pragma once

#include "model/workload/workload.h"

typedef enum {
    /* The object or the pods cannot be read, or the last write may have changed nothing. */
    FRESHNESS_UNKNOWN,
    FRESHNESS_MISSING,
    FRESHNESS_CURRENT,
    FRESHNESS_REFRESHED, /* The object is mounted, so the kubelet keeps it up to date. */
    FRESHNESS_STALE,
} ConfigFreshness;

typedef struct {
    const char *kind; /* "Secret" or "ConfigMap" */
    char *name;
    bool at_start;
    const char *managed_by; /* The operator's id, or NULL. */
    char *version;          /* An alias for the operator's version, or NULL. */
    Time created;
    Time changed; /* 0 if no change is known. */
    Author author;
    ConfigFreshness freshness;
    int stale_pods;
    Time stale_before; /* If it is stale: the pods that started before this have the old value. */
} ConfigRow;

/* ConfigRow, for each Secret and ConfigMap that the serving template reads. */
GPtrArray *view_configs(const Workload *workload);

/* Returns whether the pod has an old value of one of `configs`, which view_configs() gave. */
bool view_pod_is_stale(const GPtrArray *configs, const Pod *pod);
