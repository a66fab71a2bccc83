/* The kinds of workload, and the resources that they bring. */
#pragma once

#include "model/store/store.h"
#include "model/workload/kind.h"
#include "util/json_path.h"

extern const Kind kind_deployment, kind_statefulset, kind_daemonset, kind_argo, kind_flagger;

extern const Resource resource_deployments, resource_statefulsets, resource_daemonsets,
    resource_rollouts, resource_canaries;

/* The field manager that owns a field, given as "f:spec.f:suspend": a shared string, or NULL. */
char *kinds_manager_of(json_object *redacted, const char *field);
/* The id of the actor behind a field manager, which may be NULL. */
const char *kinds_actor(const Update *update, const char *manager);

/* Puts what an update showed on the timeline of the workloads that it concerns. */
void kinds_add_entry(const Update *update, EntryType type, const char *actor, const char *format,
                     ...) G_GNUC_PRINTF(4, 5);

/* Fills the canary's messages with the Events about `about`. */
void kinds_gather_messages(Workload *workload, const Object *about);
/* Makes the state, which the common rules take from the pods that serve, show the canary's too. */
void kinds_set_state(RuleContext *context);
