/* What StatefulSets and DaemonSets share: they replace pods in place, and cannot be paused. */
#pragma once

#include "model/actions/plan_builder.h"

#define PROJECT_IN_PLACE                                                                           \
    PROJECT_WORKLOAD_METADATA ",status,spec{minReadySeconds,template,updateStrategy"

/* Whether a raw or cleaned object leaves the replacing of pods to whoever deletes them. */
bool in_place_on_delete(json_object *object);

/* Says that pods of older revisions wait to be deleted, if any do. */
void in_place_check_on_delete(RuleContext *context);

/* Plans a redeploy or a rollback, whichever is asked. True if pods will then be replaced. */
bool in_place_plan(PlanBuilder *builder);
