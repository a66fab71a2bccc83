/* Argo Rollouts. A Rollout owns ReplicaSets as a Deployment does, and moves from the stable one to
 * the current one by canary steps or by a blue-green switch. */
#pragma once

#include "model/actions/plan_builder.h"

/* What a promotion leaves in status.message until the controller next writes it. One that only
 * removed a pause would show no author. */
#define ARGO_PROMOTED "Promoted with rollscope"

/* These read a raw or a cleaned Rollout. */

/* 0 for blue-green. */
int argo_steps(json_object *rollout);
/* Whether its newest revision has yet to become the stable one. */
bool argo_under_way(json_object *rollout);
/* Whether the status is about this generation. */
bool argo_observed(json_object *rollout);

/* The Deployment that spec.workloadRef names, or NULL. */
WorkloadObject *argo_referenced(const Workload *workload);
/* Whether its template lives in another object. */
bool argo_refers(const Workload *workload);

extern const Planner argo_planner;
