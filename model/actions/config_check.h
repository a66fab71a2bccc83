/* No template brings back a Secret or a ConfigMap as it was. */
#pragma once

#include "model/actions/plan_builder.h"

/* Objects to a raw template that needs one that is gone, and warns of those that have changed since
 * `then`, which is when the template last began to run, or 0 for today's. */
void configs_check(PlanBuilder *builder, json_object *template, Time then);
