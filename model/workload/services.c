#include "model/workload/services.h"

#include "model/store/selector_index.h"
#include "model/workload/workload_private.h"

static bool selects_template(const Service *service, const Side *side)
{
    return !selector_first_mismatch(service->selector, side->template_source->template->fields);
}

static void add_backends(Workload *workload, Service *service)
{
    bool selects = false, known = true;
    int ready = 0;
    EACH (const Side, side, workload->sides) {
        EACH (const RevisionPods, revision, side->revisions) {
            if (!service_selects(service, revision->object->template->fields,
                                 revision->object->hash))
                continue;
            selects = true;
            known &= revision->ready >= 0;
            ready += revision->ready;
        }
    }
    if (!selects && !(workload->deleted && selects_template(service, workload->serving)))
        return;
    ServiceBackends backends = {object_ref(service), known ? ready : -1};
    g_ptr_array_add(workload->services, g_memdup2(&backends, sizeof backends));
}

static bool selects_any_revision(const Workload *workload, const Service *service)
{
    EACH (const ServiceBackends, backends, workload->services)
        if (backends->service == service)
            return true;
    return selects_template(service, workload->serving);
}

/* Whether a Service with the workload's name, and no known earlier selector, is meant for this
 * side. Operators add labels such as role=primary to running pods. So a key that the template lacks
 * counts as a mistake only if the selector was edited and the pods come from ReplicaSets. */
static bool seems_meant_for(const Service *service, const Side *side)
{
    bool edited = service->configured > service->meta.created &&
                  side->kind->revisions == &resource_replicasets;
    EACH_FIELD (field, edited ? NULL : service->selector)
        if (!fields_get(side->template_source->template->fields, field->path))
            return false;
    return true;
}

/* Finds a Service that was meant for the workload and selects none of its pods. Skips canaries,
 * because their controller changes selectors on purpose. */
static Service *find_stray(Workload *workload, const GPtrArray *services)
{
    const Side *side = workload->serving;
    if (workload->canary)
        return NULL;
    EACH (Service, service, services)
        if (service->former && !selects_any_revision(workload, service) &&
            !selector_first_mismatch(service->former, side->template_source->template->fields))
            return service;
    Service *namesake = workload_find(workload, &resource_services, workload->name);
    return namesake && !selects_any_revision(workload, namesake) && seems_meant_for(namesake, side)
               ? namesake
               : NULL;
}

static bool has_same_labels(const Template *one, const Template *other)
{
    EACH_FIELD (field, one->fields)
        if (g_str_has_prefix(field->path, "labels[") &&
            fields_get(other->fields, field->path) != field->value)
            return false;
    return true;
}

void services_gather(Workload *workload)
{
    g_autoptr(GPtrArray) services = g_ptr_array_new();
    EACH (const Side, side, workload->sides) {
        const Template *last = side->template_source->template;
        selector_index_find(workload_store(workload), workload_subscriber(workload),
                            workload->namespace, last->fields, services);
        EACH_REVERSED (const RevisionPods, revision, side->revisions) {
            if (has_same_labels(revision->object->template, last))
                continue;
            last = revision->object->template;
            selector_index_find(workload_store(workload), workload_subscriber(workload),
                                workload->namespace, last->fields, services);
        }
    }
    g_ptr_array_sort(services, object_compare);
    EACH (Service, service, services)
        add_backends(workload, service);
    workload->stray_service = object_ref(find_stray(workload, services));
}

static bool every_kind_is_known(const Workload *workload)
{
    const Kind *kind;
    for (guint i = 0; (kind = kind_at(i)); i++) {
        const Source *source = workload_source(workload, kind->resource);
        if (!kind->resource->may_be_absent && !kind->runs_jobs && source && !source->listed)
            return false;
    }
    return true;
}

bool services_used_elsewhere(const Workload *workload, const Service *service)
{
    for (const GList *link = store_subscribers(&service->meta); link; link = link->next) {
        const Workload *other = workload_of_subscriber(link->data);
        EACH (const Side, side, other != workload && !other->deleted ? other->sides : NULL)
            if (selects_template(service, side))
                return true;
    }
    return !every_kind_is_known(workload);
}

const Service *services_selecting_nothing(const Workload *workload)
{
    const Service *service = workload->stray_service;
    bool matters = service && !service->hash && workload->serving->counts.desired > 0;
    return matters && !services_used_elsewhere(workload, service) ? service : NULL;
}
