/* Deployments, which the common reading and rules describe as they are. */
#include "model/controller.h"
#include "model/kinds/kinds.h"

static Object *read_deployment(struct json_object *cleaned)
{
    return &controller_read(&resource_deployments, cleaned)->object;
}

const Resource resource_deployments = {
    .plural = "deployments",
    .api = "/apis/apps/v1",
    .shape = SHAPE_CONTROLLER_METADATA ",spec{replicas,paused,minReadySeconds,"
                                       "progressDeadlineSeconds,template},status",
    .read = read_deployment,
    .update = controller_update,
};

const Kind kind_deployment = {
    .name = "Deployment",
    .words = "deployment deployments deploy deployment.apps deployments.apps",
    .resource = &resource_deployments,
    .revisions = &resource_replicasets,
};
