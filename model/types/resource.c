#include "model/types/resource.h"

#include "model/workload/kind.h"

/* In the order in which they are asked for: what the table needs first, the bulk last. */
static const Resource *const common[] = {
    &resource_replicasets, &resource_controllerrevisions, &resource_autoscalers, &resource_services,
    &resource_secrets,     &resource_configmaps,          &resource_pods,        &resource_events,
};

const Resource *resource_at(guint index)
{
    guint kinds = 0;
    while (kind_at(kinds))
        kinds++;
    if (index < kinds)
        return kind_at(index)->resource;
    return index - kinds < G_N_ELEMENTS(common) ? common[index - kinds] : NULL;
}

const Resource *resource_named(const char *plural)
{
    const Resource *resource;
    for (guint i = 0; (resource = resource_at(i)); i++)
        if (!g_strcmp0(resource->plural, plural))
            break;
    return resource;
}

const Kind *resource_kind(const Resource *resource)
{
    const Kind *kind;
    for (guint i = 0; (kind = kind_at(i)); i++)
        if (kind->resource == resource && !kind->claims)
            break;
    return kind;
}
