/* Describes a release, a Secret, a ConfigMap or a node for `status`. */
#pragma once

#include "app/common/output.h"
#include "app/session/session_groups.h"

void status_group_print(const NamedGroup *group, const GPtrArray *workloads, Time now);
json_object *status_group_json(const NamedGroup *group, const GPtrArray *workloads);
/* Whether the group is the incident's cause. */
bool status_group_causes(const NamedGroup *group, const Incident *incident);
