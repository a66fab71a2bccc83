/* Collects a workload's objects from the store, and subscribes the workload to them. */
#pragma once

#include "model/workload/workload.h"

/* Replaces the workload's sides, revisions, pods, Helm revisions, autoscaler and Services. */
void workload_gather(Workload *workload);

/* For Kind.gather. Adds the named object as a further side, and hides that object's own row.
 * Returns NULL if the object is absent or is already a side. */
Side *workload_join(Workload *workload, const Resource *resource, const char *name);
