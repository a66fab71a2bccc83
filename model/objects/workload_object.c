#include "model/objects/workload_object.h"

#include "model/objects/config_object.h"
#include "model/workload/kind.h"
#include "util/each.h"
#include "util/intern.h"
#include "util/json_path.h"

static void controller_clear(gpointer data)
{
    Controller *controller = data;
    template_unref(controller->template);
    g_array_unref(controller->settings);
    g_array_unref(controller->labels);
    g_ptr_array_unref(controller->managers);
    g_clear_pointer(&controller->history, history_unref);
    shared_unref(controller->current_hash);
    g_free(controller->refusal);
    shared_unref(controller->finalizers);
    if (controller->detail && controller->free_detail)
        controller->free_detail(controller->detail);
}

static Fields *settings_of(json_object *cleaned)
{
    Fields *settings = fields_new();
    if (lookup(cleaned, "spec.replicas")) {
        char replicas[16];
        g_snprintf(replicas, sizeof replicas, "%d", lookup_int(cleaned, "spec.replicas"));
        fields_add(settings, FIELD_REPLICAS, replicas);
    }
    if (lookup_bool(cleaned, "spec.paused"))
        fields_add(settings, FIELD_PAUSED, "true");
    fields_add_map(settings, FIELD_ANNOTATIONS, lookup(cleaned, "metadata.annotations"));
    fields_sort(settings);
    return settings;
}

static void read_counts(Controller *controller, json_object *cleaned)
{
    json_object *status = lookup(cleaned, "status");
    Counts counts = {
        .desired = lookup(cleaned, "spec.replicas") ? lookup_int(cleaned, "spec.replicas") : 1,
        .total = lookup_int(status, "replicas"),
        .updated = lookup_int(status, "updatedReplicas"),
        .updated_ready = -1,
        .ready = lookup_int(status, "readyReplicas"),
        .available = lookup_int(status, "availableReplicas"),
    };
    controller->counts = counts;
    controller->observed = lookup_long(status, "observedGeneration") >= controller->generation;
    controller->complete =
        controller->observed && counts.updated == counts.desired && counts.total == counts.desired;
    controller->collisions = lookup_int(status, "collisionCount");
}

static void read_conditions(Controller *controller, json_object *cleaned)
{
    json_object *progress = lookup_condition(cleaned, "Progressing");
    json_object *failure = lookup_condition(cleaned, "ReplicaFailure");
    if (lookup_is(progress, "reason", "ProgressDeadlineExceeded"))
        controller->deadline_expired = lookup_time(progress, "lastUpdateTime");
    if (lookup_is(progress, "reason", "ReplicaSetCreateError"))
        failure = progress;
    else if (!lookup_is(failure, "reason", "FailedCreate"))
        return;
    controller->refusal = g_strdup(lookup_text(failure, "message"));
    controller->refused_since = lookup_time(failure, "lastTransitionTime");
}

static void read_deletion(Controller *controller, json_object *cleaned)
{
    controller->deleting = lookup_time(cleaned, "metadata.deletionTimestamp");
    if (!controller->deleting)
        return;
    g_autoptr(GString) names = g_string_new(NULL);
    EACH_ITEM (name, lookup(cleaned, "metadata.finalizers"))
        text_list(names, " ", "%s", json_object_get_string(name));
    controller->finalizers = shared_new(names->str);
}

Controller *controller_read(const Resource *resource, json_object *cleaned)
{
    Controller *controller = object_new(sizeof *controller, cleaned,
                                        object_place_by_name(resource, cleaned), controller_clear);
    controller->generation = lookup_long(cleaned, "metadata.generation");
    controller->template = template_new(lookup(cleaned, "spec.template"));
    controller->settings = settings_of(cleaned);
    controller->labels = fields_new();
    fields_add_map(controller->labels, "labels", lookup(cleaned, "metadata.labels"));
    fields_sort(controller->labels);
    controller->managers = managers_read(cleaned);
    controller->paused = lookup_bool(cleaned, "spec.paused");
    controller->min_ready_seconds = lookup_int(cleaned, "spec.minReadySeconds");
    controller->deadline_seconds = lookup_int(cleaned, "spec.progressDeadlineSeconds");
    json_object *annotations = lookup_map(cleaned, "metadata.annotations");
    controller->revision =
        lookup_int(json_object_object_get(annotations, "deployment.kubernetes.io/revision"), NULL);
    read_counts(controller, cleaned);
    read_conditions(controller, cleaned);
    read_deletion(controller, cleaned);
    return controller;
}

const char *controller_annotation(const Controller *controller, const char *key)
{
    return fields_get_key(controller->settings, FIELD_ANNOTATIONS, key);
}

const char *controller_release(const Controller *controller)
{
    return controller_annotation(controller, "meta.helm.sh/release-name");
}

const GPtrArray *controller_releases(const Controller *controller, Store *store, Workload *reader)
{
    const char *name = controller_release(controller);
    if (!name)
        return NULL;
    const char *namespace = controller_annotation(controller, "meta.helm.sh/release-namespace");
    return store_read(store, reader, PLACE_RELEASE,
                      namespace ? namespace : controller->object.namespace, name);
}

Autoscaler *controller_autoscaler(const Controller *controller, Store *store, Workload *reader)
{
    const Object *object = &controller->object;
    g_autofree char *target =
        g_strconcat(resource_kind(object->resource)->name, "/", object->name, NULL);
    const GPtrArray *all = store_read(store, reader, PLACE_SCALES, object->namespace, target);
    Autoscaler *first = NULL;
    EACH (Autoscaler, autoscaler, all)
        if (!first || g_strcmp0(autoscaler->object.name, first->object.name) < 0)
            first = autoscaler;
    return first;
}

/* The id is APPLICATION:GROUP/KIND:NAMESPACE/NAME. */
bool controller_tracking_is_foreign(const Object *object, const char *id)
{
    const Kind *kind;
    for (guint i = 0; (kind = kind_at(i)) && kind->resource != object->resource;)
        i++;
    if (!id || !kind || !g_pattern_match_simple("*:*/*:*/*", id))
        return false;
    g_auto(GStrv) api = g_strsplit(object->resource->api, "/", -1); /* /apis/GROUP/VERSION */
    g_autofree char *own =
        g_strdup_printf(":%s/%s:%s/%s", api[2], kind->name, object->namespace, object->name);
    return !g_str_has_suffix(id, own);
}

/* `ignored` is the id of an actor whose marks do not count, or NULL. */
static const Actor *gitops_mark(const Fields *fields, const char *group, const Actors *actors,
                                const char *ignored)
{
    EACH_FIELD (field, fields) {
        g_autofree char *key = field_key(field->path, group);
        const Actor *actor = key ? actors_match(actors, BY_MARK, key) : NULL;
        if (actor && actor->role == ROLE_GITOPS && g_strcmp0(actor->id, ignored) != 0)
            return actor;
    }
    return NULL;
}

const Actor *controller_gitops(const Controller *controller, const Actors *actors)
{
    const char *tracking = controller_annotation(controller, ARGOCD_TRACKING_ID);
    const char *ignored =
        controller_tracking_is_foreign(&controller->object, tracking) ? "argocd" : NULL;
    const Actor *actor = gitops_mark(controller->labels, "labels", actors, ignored);
    if (actor || (actor = gitops_mark(controller->settings, FIELD_ANNOTATIONS, actors, ignored)))
        return actor;
    /* Before version 3, Argo CD leaves only a label that charts set as well. */
    EACH (const Manager, manager, controller->managers)
        if ((actor = actors_match(actors, BY_MANAGER, manager->name)) && actor->role == ROLE_GITOPS)
            return actor;
    return NULL;
}
