#include "app/action/foresight.h"

#include "app/session/fetcher.h"
#include "app/session/watch_set.h"
#include "kubeclient/request.h"
#include "model/forecast/forecast.h"
#include "model/objects/workload_object.h"
#include "util/render/json.h"

/* What is restored */

void foresight_add_patch(Deploy *deploy, json_object *live, json_object *after)
{
    if (!lookup_text(after, "apiVersion") || !lookup_text(after, "kind") ||
        !lookup_text(live, "metadata.uid"))
        return;
    DeployObject *object = deploy_add(deploy, json_object_get(after), NULL);
    object->change = CHANGE_UPDATE;
    object->live = json_object_get(live);
    object->after = json_object_get(after);
    object->manager = g_strdup(ACTOR_SELF);
}

/* An object as a version shipped it, with what the server keeps from one version to the next. */
static json_object *as_stored(const HelmObject *object, json_object *shipped, const Object *known)
{
    json_object *stored = json_copy(lookup(shipped, "body"));
    json_add_text(stored, "apiVersion", object->api);
    json_add_text(stored, "kind", object->kind);
    json_object *metadata = json_ensure_map(stored, "metadata");
    json_add_text(metadata, "name", object->name);
    json_add_text(metadata, "namespace", object->namespace);
    if (!known)
        return stored;
    json_add_text(metadata, "uid", known->uid);
    json_add_time(metadata, "creationTimestamp", known->created);
    json_object_object_add(metadata, "managedFields",
                           json_copy(lookup(object->live, "managedFields")));
    if (!resource_kind(known->resource))
        return stored;
    const Counts *counts = &((const WorkloadObject *)known)->counts;
    json_object *status = json_ensure_map(stored, "status");
    json_add_count(status, "replicas", counts->total);
    json_add_count(status, "currentNumberScheduled", counts->total);
    json_add_count(status, "desiredNumberScheduled", counts->desired);
    if (!lookup(stored, "spec.replicas"))
        json_add_count(json_ensure_map(stored, "spec"), "replicas", counts->desired);
    return stored;
}

void foresight_add_helm(Deploy *deploy, const Model *model, const HelmObject *object)
{
    json_object *now = lookup(object->now, "body"), *then = lookup(object->then, "body");
    /* A stored template lacks the server's defaults, so one that stays would seem to change. */
    json_object *template = lookup(then, "spec.template");
    if (object->unread || helm_object_is_global(object) ||
        (object->live &&
         (json_object_equal(now, then) ||
          (template && json_object_equal(template, lookup(now, "spec.template"))))) ||
        (!then && (!object->live || helm_object_is_kept(object))))
        return;
    DeployObject *added = deploy_add(
        deploy, manifest_naming(object->api, object->kind, object->namespace, object->name), NULL);
    const Resource *resource = deploy_object_resource(added);
    const Object *known =
        resource ? model_object(model, resource, object->namespace, object->name) : NULL;
    added->change = !then ? CHANGE_DELETE : object->live ? CHANGE_UPDATE : CHANGE_CREATE;
    added->live = now && object->live ? as_stored(object, object->now, known) : NULL;
    added->after = then ? as_stored(object, object->then, known) : NULL;
}

/* Reading the cluster */

struct Foresight {
    Session *session;
    Deploy *deploy;
    GPtrArray *namespaces; /* Ends in NULL. */
    Model *model;
    WatchSet *watches; /* NULL for the spare model. */
    Fetcher *fetcher;  /* NULL until Helm's records are asked for. */
    KubeRequest *nodes_request;
    json_object *nodes;
};

static void on_observation(const Observation *observation, void *data)
{
    const Foresight *foresight = data;
    model_observe(foresight->model, observation);
}

/* The sources then stay unlisted, and no detector rests on them. */
static void on_failure(const GError *error G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

static bool is_read(const char *namespace G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                    void *data G_GNUC_UNUSED)
{
    return false;
}

static void on_nodes(const KubeReply *reply, void *data)
{
    Foresight *foresight = data;
    if (!reply->error)
        foresight->nodes = json_object_get(lookup(reply->body, "items"));
    g_clear_pointer(&foresight->nodes_request, kube_request_free);
}

Foresight *foresight_new(Session *session)
{
    Foresight *foresight = BOXED(Foresight, session, .namespaces = g_ptr_array_new());
    foresight->nodes_request = kube_request_new(
        session_client(session),
        &(KubeRequestSpec){KUBE_GET, DEPLOY_NODES_PATH, .projection = DEPLOY_NODES_PROJECTION},
        on_nodes, foresight);
    return foresight;
}

static bool keeps_ports(json_object *before, json_object *after)
{
    for (size_t i = 0; lookup_item(before, i) || lookup_item(after, i); i++)
        if (!json_object_equal(lookup(lookup_item(before, i), "ports"),
                               lookup(lookup_item(after, i), "ports")))
            return false;
    return true;
}

/* Whether each Service sees the same labels and ports in both pod templates. */
static bool looks_the_same(const Model *model, json_object *before, json_object *after)
{
    json_object *old = lookup_map(before, "metadata.labels"),
                *new = lookup_map(after, "metadata.labels");
    EACH (const Source, source, model_sources(model)) {
        if (source->resource != &resource_services)
            continue;
        EACH_KEY (const Service, service, source->objects) {
            EACH_FIELD (label, service->selector) {
                g_autofree char *key = field_key(label->path, "labels");
                if (!json_object_equal(json_object_object_get(old, key),
                                       json_object_object_get(new, key)))
                    return false;
            }
        }
    }
    return keeps_ports(lookup(before, "spec.containers"), lookup(after, "spec.containers")) &&
           keeps_ports(lookup(before, "spec.initContainers"), lookup(after, "spec.initContainers"));
}

/* A narrow model judges only the workloads that were named. Their templates bear on others only
 * through the Services that they share. */
static bool spare_model_serves(const Session *session, const Deploy *deploy)
{
    const Model *model = session_model(session);
    const char *const *namespaces = session_namespaces(session);
    EACH (const DeployObject, object, deploy->objects) {
        bool in_view = model_is_narrow(model)
                           ? looks_the_same(model, lookup(object->live, "spec.template"),
                                            lookup(object->after, "spec.template"))
                           : namespaces && !namespaces[1];
        if (!in_view || g_strcmp0(object->manager, ACTOR_SELF)) /* Helm may ship anything. */
            return false;
    }
    return true;
}

static void list_namespaces(Foresight *foresight)
{
    Session *session = foresight->session;
    ModelOptions options = *session_model_options(session);
    options.grace = 0;
    options.means = NULL;
    foresight->model = model_new(&options);
    EACH (const DeployObject, object, foresight->deploy->objects)
        if (object->namespace && !text_listed(foresight->namespaces, object->namespace))
            g_ptr_array_add(foresight->namespaces, object->namespace);
    g_ptr_array_add(foresight->namespaces, NULL);
    foresight->watches = watch_set_new(&(WatchSetSpec){
        .client = session_client(session),
        .redactor = session_redactor(session),
        .model = foresight->model,
        .namespaces = (const char *const *)foresight->namespaces->pdata,
        .secrets =
            session_options(session)->secrets == SECRETS_OFF ? SECRETS_OFF : SECRETS_METADATA,
        .once = true,
        .observe = on_observation,
        .fail = on_failure,
        .is_read = is_read,
        .data = foresight,
    });
}

void foresight_start(Foresight *foresight, Deploy *deploy)
{
    foresight->deploy = deploy;
    deploy_index(deploy);
    if (spare_model_serves(foresight->session, deploy))
        foresight->model = session_take_spare_model(foresight->session);
    if (!foresight->model)
        list_namespaces(foresight);
}

void foresight_free(Foresight *foresight)
{
    kube_request_free(foresight->nodes_request);
    json_object_put(foresight->nodes);
    g_clear_pointer(&foresight->fetcher, fetcher_free);
    g_clear_pointer(&foresight->watches, watch_set_free);
    g_clear_pointer(&foresight->model, model_free);
    g_ptr_array_unref(foresight->namespaces);
    g_clear_pointer(&foresight->deploy, deploy_free);
    g_free(foresight);
}

static bool has_listed(const Foresight *foresight)
{
    return !foresight->nodes_request &&
           (!foresight->watches || watch_set_answered(foresight->watches));
}

static void on_fetched(FetchType type, const Object *object, json_object *answer, void *data)
{
    const Foresight *foresight = data;
    if (type == FETCH_HELM_RECORD)
        watch_set_deliver(foresight->watches, object,
                          (Observation){OBSERVED_ANSWER, .object = answer, .fetch = type});
}

/* Only Helm's records show whether the pods that run already have the data that is restored. */
static void ask_for_records(Foresight *foresight)
{
    bool restores_data = false;
    EACH (const DeployObject, object, foresight->deploy->objects)
        restores_data |= deploy_object_updates_config(object);
    if (!restores_data || !foresight->watches)
        return;
    Session *session = foresight->session;
    if (!foresight->fetcher)
        foresight->fetcher = fetcher_new(session_client(session), session_redactor(session),
                                         foresight->model, on_fetched, foresight);
    model_reconcile(foresight->model, session_now(session), 0);
    fetcher_send(foresight->fetcher);
}

void foresight_read_on(Foresight *foresight)
{
    if (has_listed(foresight))
        ask_for_records(foresight);
}

bool foresight_is_ready(const Foresight *foresight)
{
    return has_listed(foresight) && !(foresight->fetcher && model_awaits_answers(foresight->model));
}

/* Warning */

static void warn(Preview *preview, const char *text)
{
    if (!text_listed(preview->warnings, text))
        g_ptr_array_add(preview->warnings, g_strdup(text));
}

static void warn_of(const Plan *plan, const Prediction *prediction)
{
    Step *step = each_last(plan->steps);
    EACH (Step, other, plan->steps)
        if (!g_strcmp0(other->preview->target, prediction->object) &&
            !g_strcmp0(other->preview->namespace, prediction->namespace))
            step = other;
    const Finding *finding = prediction->finding;
    /* A preview itself says what a write undoes, and a patch's says what its template lacks. */
    if (!finding_is_trouble(finding) || finding->of_change ||
        (finding->code == FINDING_CONFIG_MISSING && step->via == VIA_PATCH))
        return;
    g_autofree char *text = g_strdup_printf("Afterwards %s would have %s: %s.", prediction->object,
                                            finding_type(finding->code)->code, finding->summary);
    warn(step->preview, text);
}

void foresight_warn(Foresight *foresight, Plan *plan)
{
    if (!has_listed(foresight)) {
        warn(((Step *)each_last(plan->steps))->preview,
             "The cluster answered too slowly to check what this would break.");
        return;
    }
    Time now = session_now(foresight->session);
    foresight->deploy->nodes = g_steal_pointer(&foresight->nodes);
    /* Nothing fetches or lists more for this model. */
    g_clear_pointer(&foresight->fetcher, fetcher_free);
    model_set_prospect(foresight->model, NULL);
    model_reconcile(foresight->model, now, 0);
    model_give_up_answers(foresight->model);
    /* What comes from Helm's records has been redacted, and must keep its tokens. */
    Redactor redactor = *session_redactor(foresight->session);
    redactor.again = ((const Step *)each_last(plan->steps))->via == VIA_HELM;
    forecast(foresight->deploy, foresight->model, &redactor, now);
    EACH (const Prediction, prediction, foresight->deploy->predictions)
        warn_of(plan, prediction);
}
