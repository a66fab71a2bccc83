#include "model/objects/service.h"

#include "model/objects/managed_fields.h"
#include "model/objects/revision.h"
#include "model/redact/mask.h"
#include "model/store/selector_index.h"
#include "model/store/store.h"
#include "util/intern.h"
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
    .api = "/apis/autoscaling/v2",
    .projection =
        PROJECT_IDENTITY "labels{scaledobject.keda.sh/name},managedFields{time,subresource}},"
                         "spec{scaleTargetRef,minReplicas,maxReplicas}",
    .optional = true, /* Before Kubernetes 1.23. */
    .read = read_autoscaler,
};

static void service_clear(gpointer data)
{
    Service *service = data;
    g_array_unref(service->selector);
    g_clear_pointer(&service->former, g_array_unref);
    intern_unref(service->hash);
}

static Time selector_written(json_object *redacted)
{
    Time written = lookup_time(redacted, "metadata.creationTimestamp");
    EACH_ITEM (entry, lookup(redacted, "metadata.managedFields"))
        if (lookup(entry, "fieldsV1.f:spec.f:selector") && lookup_time(entry, "time") > written)
            written = lookup_time(entry, "time");
    return written;
}

static Object *read_service(json_object *redacted)
{
    json_object *map = lookup(redacted, "spec.selector");
    g_autoptr(GArray) selector = template_labels(map);
    fields_sort(selector);
    if (!selector->len)
        return NULL;
    char *key = selector_index_key(lookup_text(redacted, "metadata.namespace"), selector);
    Service *service = object_new(sizeof *service, redacted, key, service_clear);
    service->selector = g_steal_pointer(&selector);
    service->configured = selector_written(redacted);
    service->hash = revision_hash_in(map);
    return &service->meta;
}

const Field *selector_unmet(const Fields *selector, const Fields *template)
{
    EACH_FIELD (field, selector)
        if (mask_differs(field->value, fields_get(template, field->path)))
            return field;
    return NULL;
}

bool service_selects(const Service *service, const Fields *template, const char *hash)
{
    return !selector_unmet(service->selector, template) &&
           (!service->hash || service->hash == hash);
}

static void carry_over(const Service *before, Service *after)
{
    g_autoptr(GPtrArray) changes = fields_diff(before->selector, after->selector);
    Fields *former = changes->len ? before->selector : before->former;
    after->former = former ? g_array_ref(former) : NULL;
    /* The manager's time also moves with a label or a port. */
    if (!changes->len)
        after->configured = before->configured;
}

static void service_update(const Update *update)
{
    Service *before = (Service *)update->before, *after = (Service *)update->after;
    if (!after)
        return;
    if (before)
        carry_over(before, after);
    Object *object = &after->meta;
    selector_index_add(update->store, object, after->selector);
    if (after->former)
        selector_index_add(update->store, object, after->former);
    store_add_key(update->store, object,
                  index_key(resource_services.plural, object->namespace, object->name));
}

const Resource resource_services = {
    .plural = "services",
    .api = "/api/v1",
    .projection =
        PROJECT_IDENTITY "managedFields{time,fieldsV1{f:spec{f:selector}}}},spec{selector}",
    .read = read_service,
    .update = service_update,
};
