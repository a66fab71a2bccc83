#include "model/objects/autoscaler.h"

#include "model/objects/managed_fields.h"
#include "util/json_path.h"

static Object *read_autoscaler(json_object *redacted)
{
    const char *kind = lookup_text(redacted, "spec.scaleTargetRef.kind");
    const char *name = lookup_text(redacted, "spec.scaleTargetRef.name");
    if (!kind || !name)
        return NULL;
    g_autofree char *target = g_strconcat(kind, "/", name, NULL);
    char *key = index_key(INDEX_SCALES, lookup_text(redacted, "metadata.namespace"), target);
    Autoscaler *autoscaler = object_new(sizeof *autoscaler, redacted, key, NULL);
    autoscaler->floor = lookup_int(redacted, "spec.minReplicas");
    autoscaler->keda = lookup_key(redacted, "metadata.labels", "scaledobject.keda.sh/name") != NULL;
    Time written = managers_last_write(redacted, false);
    autoscaler->configured = MAX(written, autoscaler->meta.created);
    return &autoscaler->meta;
}

const Resource resource_autoscalers = {
    .plural = "horizontalpodautoscalers",
    .kind = "HorizontalPodAutoscaler",
    .api = "/apis/autoscaling/v2",
    .projection =
        PROJECT_IDENTITY "labels{scaledobject.keda.sh/name},managedFields{time,subresource}},"
                         "spec{scaleTargetRef,minReplicas,maxReplicas}",
    .may_be_absent = true, /* Absent before Kubernetes 1.23. */
    .read = read_autoscaler,
};
