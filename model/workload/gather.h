/* Collects from the store all that belongs to a workload, and subscribes the workload to it. */
#pragma once

#include "model/workload/workload.h"

/* Replaces the workload's sides, revisions, pods, Helm revisions, autoscaler and Services. */
void workload_gather(Workload *workload);

/* For Kind.gather: adds the object of that name as a further side, and hides that object's own row.
 * Returns NULL if it is absent. */
Side *workload_join(Workload *workload, const Resource *resource, const char *name);
