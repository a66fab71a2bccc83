#include "app/session/watch_set_private.h"

#include "app/common/error.h"
#include "app/common/namespaces.h"
#include "app/common/workload_name.h"
#include "model/redact/helm_error.h"
#include "model/redact/host_tokens.h"
#include "model/redact/scrub.h"
#include "util/each.h"

bool watch_set_answered(const WatchSet *watches)
{
    return !watches->unanswered;
}

static void deliver(const ResourceWatch *resource_watch, Observation observation)
{
    const WatchSet *watches = resource_watch->watches;
    observation.time = kube_client_now(watches->spec.client) / G_USEC_PER_SEC;
    observation.resource = resource_watch->resource;
    observation.scope = resource_watch->scope;
    watches->spec.observe(&observation, watches->spec.data);
}

void watch_set_deliver(const WatchSet *watches, const Object *object, Observation observation)
{
    EACH (const ResourceWatch, resource_watch, watches->resource_watches)
        if (resource_watch->resource == object->resource &&
            (!resource_watch->scope || g_str_equal(resource_watch->scope, object->namespace)))
            deliver(resource_watch, observation);
}

void watch_set_fetch_data(WatchSet *watches, const Object *configmap)
{
    follower_fetch(watches->follower, configmap->namespace, configmap->name, NULL);
}

bool watch_set_is_fetching(const WatchSet *watches)
{
    return follower_is_fetching(watches->follower);
}

static void on_other_event(G_GNUC_UNUSED KubeChange change, json_object *event, void *data)
{
    const WatchSet *watches = data;
    g_autofree char *term = g_strconcat("reason!=", lookup_text(event, "reason"), NULL);
    g_auto(GStrv) left_out = g_strsplit(resource_events.list_selector, ",", -1);
    if (!g_strv_contains((const char *const *)left_out, term) || resource_events.is_ignored(event))
        return;
    redact_observed(watches->spec.redactor, &resource_events, event);
    Object place = {.resource = &resource_events,
                    .namespace = (char *)lookup_text_or(event, "metadata.namespace", "")};
    watch_set_deliver(watches, &place, (Observation){OBSERVED_LISTED, .object = event});
}

void watch_set_complete_events(WatchSet *watches, const char *namespace)
{
    if (g_hash_table_contains(watches->event_lists, namespace))
        return;
    KubeWatchSpec spec = {resource_events.api,
                          resource_events.plural,
                          namespace,
                          .list_selector = "involvedObject.kind!=Pod,reason!=SuccessfulCreate",
                          .projection = resource_events.projection,
                          .list_only = true};
    g_hash_table_insert(watches->event_lists, g_strdup(namespace),
                        kube_watch_new(watches->spec.client, &spec,
                                       &(KubeWatchHandler){.object = on_other_event}, watches));
}

/* Returns whether the follower is going to deliver this news of a ConfigMap. */
static bool follow(WatchSet *watches, ObservationType type, json_object *configmap)
{
    const char *namespace = lookup_text(configmap, "metadata.namespace"),
               *name = lookup_text(configmap, "metadata.name");
    if (!namespace || !name)
        return false;
    bool follows =
        type == OBSERVED_CHANGE && watches->spec.is_read(namespace, name, watches->spec.data);
    if (follows)
        follower_fetch(watches->follower, namespace, name, configmap);
    else
        follower_flush(watches->follower, namespace, name);
    return follows;
}

void resource_watch_observe(ResourceWatch *resource_watch, Observation observation)
{
    if (!resource_watch->watches->declared) {
        resource_watch->watches->declared = true;
        EACH (const ResourceWatch, other, resource_watch->watches->resource_watches) {
            bool off = !other->watch && !other->awaits_part;
            deliver(other, (Observation){OBSERVED_STATE, .state = off ? SOURCE_OFF : SOURCE_LOADING,
                                         .part = part_is_whole(other->part) ? NULL : &other->part});
        }
    }
    if (resource_watch->list_begun && observation.type != OBSERVED_STATE) {
        resource_watch->list_begun = false;
        deliver(resource_watch, (Observation){OBSERVED_LIST_BEGIN});
    }
    deliver(resource_watch, observation);
}

static void on_list_begin(void *data)
{
    ResourceWatch *resource_watch = data;
    if (resource_watch->resource == &resource_configmaps)
        follower_flush_writes(resource_watch->watches->follower);
    resource_watch->list_begun = true;
}

static void on_object(KubeChange change, json_object *object, void *data)
{
    static const ObservationType types[] = {
        [KUBE_LISTED] = OBSERVED_LISTED,
        [KUBE_ADDED] = OBSERVED_CHANGE,
        [KUBE_MODIFIED] = OBSERVED_CHANGE,
        [KUBE_DELETED] = OBSERVED_DELETION,
    };
    ResourceWatch *resource_watch = data;
    resource_watch->watches->reached = true;
    const Resource *resource = resource_watch->resource;
    if (resource->is_ignored && resource->is_ignored(object))
        return;
    redact_observed(resource_watch->watches->spec.redactor, resource, object);
    if (resource == &resource_configmaps && follow(resource_watch->watches, types[change], object))
        return;
    resource_watch_observe(resource_watch, (Observation){types[change], .object = object});
}

static void on_list_end(void *data)
{
    ResourceWatch *resource_watch = data;
    resource_watch->listed = true;
    if (g_str_equal(resource_watch->resource->plural, "deployments"))
        watch_parts_end_head_start(resource_watch->watches);
    if (resource_watch->resource == &resource_events)
        g_hash_table_remove_all(resource_watch->watches->event_lists);
    resource_watch_observe(resource_watch, (Observation){OBSERVED_LIST_END});
}

static void fail(WatchSet *watches, const GError *cause)
{
    g_autofree char *why = text_scrub(cause ? cause->message : "the server has none of the kinds");
    g_autofree char *where = namespaces_describe(watches->spec.namespaces);
    g_autoptr(GError) error = NULL;
    if (g_error_matches(cause, KUBE_ERROR, KUBE_ERROR_FORBIDDEN))
        error_set(&error, APP_ERROR_CONFIG,
                  "your role cannot %s workloads %s %s: %s\nName a namespace that it covers "
                  "with -n, or ask for a wider role.",
                  watches->watch_refused ? "watch" : "list",
                  watches->spec.namespaces ? "in" : "across",
                  watches->spec.namespaces ? where : "the cluster", why);
    else
        error_set(&error, APP_ERROR_CONFIG, "%s", why);
    watches->decided = true;
    watches->spec.fail(error, watches->spec.data);
}

/* Looks at a source's first status. Fails if the server is unreachable, or if this was the last
 * kind of workload and none can be read. */
static void check_first_status(WatchSet *watches, const ResourceWatch *resource_watch,
                               const KubeWatchStatus *status)
{
    bool unreachable = status->error && error_is_connection(status->error);
    if (unreachable && !watches->reached) {
        fail(watches, status->error);
        return;
    }
    watches->reached = true;
    if (!name_may_be(NULL, resource_watch->resource))
        return;

    watches->decided = status->state == KUBE_WATCH_LIVE ||
                       (watches->spec.outwaits_busy_server &&
                        g_error_matches(status->error, KUBE_ERROR, KUBE_ERROR_BUSY));
    if (status->error && status->state != KUBE_WATCH_ABSENT &&
        (!watches->refusal || resource_is_default_kind(resource_watch->resource))) {
        g_clear_error(&watches->refusal);
        watches->refusal = g_error_copy(status->error);
        watches->watch_refused = resource_watch->listed;
    }
    if (!--watches->kinds_unanswered && !watches->decided)
        fail(watches, watches->refusal);
}

static void on_status(const KubeWatchStatus *status, void *data);
static void add_watch(WatchSet *watches, const Resource *resource, const char *scope);

void resource_watch_start(ResourceWatch *resource_watch, const char *after)
{
    static const KubeWatchHandler handler = {on_list_begin, on_object, on_list_end, on_status,
                                             watch_parts_on_too_many};
    SourcePart part = resource_watch->part;
    KubeWatchSpec spec = resource_watch->spec;
    spec.field_selector = part.fields;
    spec.label_selector = part.labels;
    spec.namespace = part.namespace ? part.namespace : spec.namespace;
    spec.after = after;
    spec.latest |= part.fields && spec.namespace; /* One object is as cheap without the cache. */
    resource_watch->watch =
        kube_watch_new(resource_watch->watches->spec.client, &spec, &handler, resource_watch);
}

static gboolean free_replaced(gpointer data)
{
    ResourceWatch *resource_watch = data;
    g_clear_pointer(&resource_watch->replaced, kube_watch_free);
    resource_watch->cleanup = 0;
    return G_SOURCE_REMOVE;
}

static void stop_watch(ResourceWatch *resource_watch)
{
    g_clear_pointer(&resource_watch->replaced, kube_watch_free);
    resource_watch->replaced = g_steal_pointer(&resource_watch->watch);
    if (!resource_watch->cleanup)
        resource_watch->cleanup =
            g_idle_add_full(G_PRIORITY_HIGH, free_replaced, resource_watch, NULL);
}

static bool server_lacks_group(const ResourceWatch *resource_watch)
{
    g_auto(GStrv) api =
        g_strsplit(resource_watch->resource->api, "/", -1); /* /apis/GROUP/VERSION */
    EACH_ITEM (group, resource_watch->watches->groups)
        if (lookup_is(group, "name", api[2]))
            return false;
    return resource_watch->watches->groups;
}

/* Most clusters lack most of the optional groups. To try each of their versions would cost a
 * command a round trip apiece, so it asks for the groups together with its first lists. */
static void on_groups(const KubeReply *reply, void *data)
{
    WatchSet *watches = data;
    watches->groups = reply->error ? NULL : json_object_get(lookup(reply->body, "groups"));
    EACH (ResourceWatch, resource_watch, watches->resource_watches) {
        if (resource_watch->attempts && !resource_watch->answered &&
            server_lacks_group(resource_watch)) {
            g_clear_pointer(&resource_watch->watch, kube_watch_free);
            on_status(&(KubeWatchStatus){KUBE_WATCH_ABSENT}, resource_watch);
        }
    }
}

/* Moves on to the next API version, and returns false after the last. A lasting watch then returns
 * to the newest, which is the one that a later installation would serve. */
static bool try_older_api(ResourceWatch *resource_watch)
{
    guint count = resource_watch->apis ? g_strv_length(resource_watch->apis) : 0;
    if (!count || resource_watch->attempts > count || server_lacks_group(resource_watch))
        return false;
    const char *older = resource_watch->apis[resource_watch->attempts++];
    if (older || !resource_watch->spec.list_only) {
        stop_watch(resource_watch);
        resource_watch->spec.prefix = older ? older : resource_watch->resource->api;
        resource_watch_start(resource_watch, NULL);
    }
    return older;
}

/* For a role that may not read a GitOps resource in all namespaces. */
static void watch_by_namespace(ResourceWatch *everywhere)
{
    WatchSet *watches = everywhere->watches;
    const char *const *names = watches->spec.namespaces;
    const char *home = everywhere->resource->home_namespace;
    guint first = watches->resource_watches->len;
    for (const char *const *name = names; name && *name; name++)
        add_watch(watches, everywhere->resource, *name);
    if (!names || !g_strv_contains(names, home))
        add_watch(watches, everywhere->resource, home);
    for (guint i = first; i < watches->resource_watches->len; i++)
        resource_watch_observe(watches->resource_watches->pdata[i],
                               (Observation){OBSERVED_STATE, .state = SOURCE_LOADING});
    stop_watch(everywhere);
}

static void on_status(const KubeWatchStatus *status, void *data)
{
    static const SourceState states[] = {
        [KUBE_WATCH_LOADING] = SOURCE_LOADING, [KUBE_WATCH_LIVE] = SOURCE_LIVE,
        [KUBE_WATCH_STALE] = SOURCE_STALE,     [KUBE_WATCH_FORBIDDEN] = SOURCE_FORBIDDEN,
        [KUBE_WATCH_ABSENT] = SOURCE_ABSENT,
    };
    ResourceWatch *resource_watch = data;
    WatchSet *watches = resource_watch->watches;
    if (status->state == KUBE_WATCH_ABSENT && try_older_api(resource_watch))
        return;
    if (status->state == KUBE_WATCH_FORBIDDEN && resource_watch->resource->home_namespace &&
        !resource_watch->scope && resource_watch->watch)
        watch_by_namespace(resource_watch);
    if (!resource_watch->answered) {
        resource_watch->answered = true;
        watches->unanswered--;
        if (!watches->decided)
            check_first_status(watches, resource_watch, status);
    }

    g_autofree char *message = status->error ? text_scrub(status->error->message) : NULL;
    resource_watch_observe(
        resource_watch, (Observation){OBSERVED_STATE, .state = states[status->state],
                                      .since = status->since / G_USEC_PER_SEC, .message = message});
}

static void add_watch(WatchSet *watches, const Resource *resource, const char *scope)
{
    ResourceWatch *resource_watch = BOXED(ResourceWatch, watches, resource, scope);
    g_ptr_array_add(watches->resource_watches, resource_watch);

    SecretsMode mode = resource->projection_with_data ? watches->spec.secrets : SECRETS_METADATA;
    if (mode == SECRETS_OFF)
        return;
    resource_watch->apis = resource->older_apis ? g_strsplit(resource->older_apis, " ", -1) : NULL;
    resource_watch->spec = (KubeWatchSpec){
        .prefix = resource->api,
        .plural = resource->plural,
        .namespace = scope,
        .list_selector = resource->list_selector,
        .projection =
            mode == SECRETS_DIGEST ? resource->projection_with_data : resource->projection,
        .needs_more = resource->needs_more,
        .wider_projection = resource->wider_projection,
        .metadata_only = resource->metadata_only && mode != SECRETS_DIGEST,
        .optional = resource->may_be_absent,
        .list_only = watches->spec.once,
        .latest = watches->spec.latest && name_may_be(NULL, resource),
    };
    watch_parts_begin(resource_watch);
    watches->unanswered++;
    watches->kinds_unanswered += name_may_be(NULL, resource);
}

static void resource_watch_free(gpointer data)
{
    ResourceWatch *resource_watch = data;
    g_clear_pointer(&resource_watch->watch, kube_watch_free);
    g_clear_pointer(&resource_watch->replaced, kube_watch_free);
    g_clear_handle_id(&resource_watch->cleanup, g_source_remove);
    g_strfreev(resource_watch->apis);
    g_free(resource_watch);
}

WatchSet *watch_set_new(const WatchSetSpec *spec)
{
    WatchSet *watches = g_new0(WatchSet, 1);
    watches->spec = *spec;
    watches->follower = follower_new(watches, &watches->spec);
    watches->event_lists = text_table_new(kube_watch_free);
    watches->resource_watches = g_ptr_array_new_with_free_func(resource_watch_free);
    if (spec->workloads_first)
        watch_parts_give_head_start(watches);

    EACH_ROW (const Resource, resource, resource_at) {
        const char *const *namespaces =
            resource->cluster_scoped || resource->home_namespace ? NULL : spec->namespaces;
        if (!namespaces)
            add_watch(watches, resource, NULL);
        for (const char *const *name = namespaces; name && *name; name++)
            add_watch(watches, resource, *name);
    }
    if (spec->once)
        watches->groups_request = kube_request_new(
            spec->client, &(KubeRequestSpec){KUBE_GET, "/apis", .projection = "groups{name}"},
            on_groups, watches);
    return watches;
}

void watch_set_free(WatchSet *watches)
{
    kube_request_free(watches->groups_request);
    json_object_put(watches->groups);
    g_clear_handle_id(&watches->far_timer, g_source_remove);
    g_clear_handle_id(&watches->head_start, g_source_remove);
    g_ptr_array_unref(watches->resource_watches);
    follower_free(watches->follower);
    g_hash_table_unref(watches->event_lists);
    g_clear_error(&watches->refusal);
    g_free(watches);
}
