/* Runs the checks of `preflight` on what a rollback restores, and adds what they find to its
 * previews as warnings. A forecast spoils its model, so it gets the session's spare one, or else
 * the namespaces are listed into a new one. No Pod is tried, since whoever may roll back need not
 * be allowed to create one. */
#pragma once

#include "app/session/session.h"
#include "model/forecast/deploy.h"
#include "model/plans/helm_objects.h"
#include "model/plans/plan.h"

typedef struct Foresight Foresight;

/* Starts to read the nodes, which can be done while the steps are previewed. */
Foresight *foresight_new(Session *session);
void foresight_free(Foresight *foresight);

/* Takes ownership of `deploy`, and starts to read the rest. Call it once, before those below. */
void foresight_start(Foresight *foresight, Deploy *deploy);
/* Asks for what the lists have shown to be needed. Call it before each foresight_is_ready(). */
void foresight_read_on(Foresight *foresight);
bool foresight_is_ready(const Foresight *foresight);
/* Call it once. If the cluster has not been read by then, the warning says so. */
void foresight_warn(Foresight *foresight, Plan *plan);

/* These two add to a deploy what a step would write: a raw object and the reply to its dry run, or
 * an object that Helm changes. */
void foresight_add_patch(Deploy *deploy, json_object *live, json_object *after);
void foresight_add_helm(Deploy *deploy, const Model *model, const HelmObject *object);
