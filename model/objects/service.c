#include "model/objects/service.h"

#include "model/objects/revision.h"
#include "model/store/selector_index.h"
#include "model/store/store.h"
#include "model/types/token.h"
#include "util/intern.h"
#include "util/json_path.h"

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

const Field *selector_first_mismatch(const Fields *selector, const Fields *template)
{
    EACH_FIELD (field, selector)
        if (tokens_differ(field->value, fields_get(template, field->path)))
            return field;
    return NULL;
}

bool service_selects(const Service *service, const Fields *template, const char *hash)
{
    return !selector_first_mismatch(service->selector, template) &&
           (!service->hash || service->hash == hash);
}

static void carry_over(const Service *before, Service *after)
{
    g_autoptr(GPtrArray) changes = fields_diff(before->selector, after->selector);
    Fields *former = changes->len ? before->selector : before->former;
    after->former = former ? g_array_ref(former) : NULL;
    /* Keeps the old time, because the manager's time also changes with a label or a port. */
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
    .kind = "Service",
    .api = "/api/v1",
    .projection =
        PROJECT_IDENTITY "managedFields{time,fieldsV1{f:spec{f:selector}}}},spec{selector}",
    .read = read_service,
    .update = service_update,
};
