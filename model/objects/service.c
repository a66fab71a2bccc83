#include "model/objects/service.h"

#include "model/objects/managed_fields.h"
#include "model/objects/revision.h"
#include "model/redact/mask.h"
#include "model/store/selector_index.h"
#include "model/store/store.h"
#include "util/intern.h"
#include "util/json_path.h"

static Object *read_autoscaler(json_object *cleaned)
{
    const char *kind = lookup_text(cleaned, "spec.scaleTargetRef.kind");
    const char *name = lookup_text(cleaned, "spec.scaleTargetRef.name");
    if (!kind || !name)
        return NULL;
    g_autofree char *target = g_strconcat(kind, "/", name, NULL);
    char *place = place_of(PLACE_SCALES, lookup_text(cleaned, "metadata.namespace"), target);
    Autoscaler *autoscaler = object_new(sizeof *autoscaler, cleaned, place, NULL);
    autoscaler->floor = lookup_int(cleaned, "spec.minReplicas");
    autoscaler->keda = lookup_key(cleaned, "metadata.labels", "scaledobject.keda.sh/name") != NULL;
    Time written = managers_last_write(cleaned, false);
    autoscaler->configured = MAX(written, autoscaler->object.created);
    return &autoscaler->object;
}

const Resource resource_autoscalers = {
    .plural = "horizontalpodautoscalers",
    .api = "/apis/autoscaling/v2",
    .shape = SHAPE_IDENTITY "labels{scaledobject.keda.sh/name},managedFields{time,subresource}},"
                            "spec{scaleTargetRef,minReplicas,maxReplicas}",
    .optional = true, /* Before Kubernetes 1.23. */
    .read = read_autoscaler,
};

static void service_clear(gpointer data)
{
    Service *service = data;
    g_array_unref(service->selector);
    g_clear_pointer(&service->former, g_array_unref);
    shared_unref(service->hash);
}

static Time selector_written(json_object *cleaned)
{
    Time written = lookup_time(cleaned, "metadata.creationTimestamp");
    EACH_ITEM (entry, lookup(cleaned, "metadata.managedFields"))
        if (lookup(entry, "fieldsV1.f:spec.f:selector") && lookup_time(entry, "time") > written)
            written = lookup_time(entry, "time");
    return written;
}

static Object *read_service(json_object *cleaned)
{
    json_object *map = lookup(cleaned, "spec.selector");
    g_autoptr(GArray) selector = template_labels(map);
    fields_sort(selector);
    if (!selector->len)
        return NULL;
    char *place = selector_index_key(lookup_text(cleaned, "metadata.namespace"), selector);
    Service *service = object_new(sizeof *service, cleaned, place, service_clear);
    service->selector = g_steal_pointer(&selector);
    service->configured = selector_written(cleaned);
    service->hash = revision_hash_in(map);
    return &service->object;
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
    Object *object = &after->object;
    selector_index_add(update->store, object, after->selector);
    if (after->former)
        selector_index_add(update->store, object, after->former);
    store_add_key(update->store, object,
                  place_of(resource_services.plural, object->namespace, object->name));
}

const Resource resource_services = {
    .plural = "services",
    .api = "/api/v1",
    .shape = SHAPE_IDENTITY "managedFields{time,fieldsV1{f:spec{f:selector}}}},spec{selector}",
    .read = read_service,
    .update = service_update,
};
