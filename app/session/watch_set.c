#include "app/session/watch_set.h"

#include "app/common/error.h"
#include "app/common/namespaces.h"
#include "app/common/workload_name.h"
#include "kubeclient/path.h"
#include "kubeclient/request.h"
#include "kubeclient/watch.h"
#include "model/workload/kind.h"
#include "util/each.h"

enum { QUESTIONS_AT_ONCE = 4 }; /* A release's record can take a megabyte. */

typedef struct {
    Feed *feed;
    const Resource *resource;
    const char *scope;
    KubeWatch *watch; /* NULL for a source that is off. */
    bool list_begun;  /* And the model has yet to hear of it. */
    bool answered;
} Tap;

typedef struct {
    Feed *feed;
    Object *release;
    KubeRequest *request;
} Question;

struct Feed {
    FeedSpec spec;
    GPtrArray *taps;
    guint unanswered;
    bool declared;

    bool reached;
    bool judged; /* It is known whether there is anything to show. */
    guint kinds_unanswered;
    GError *refusal;

    GQueue waiting;   /* Object */
    GPtrArray *asked; /* Question */
};

gint64 feed_clock(const KubeClient *client)
{
    return kube_client_now(client);
}

bool feed_answered(const Feed *feed)
{
    return !feed->unanswered;
}

static void deliver(const Tap *tap, Observation observation)
{
    const Feed *feed = tap->feed;
    observation.time = feed_clock(feed->spec.client) / G_USEC_PER_SEC;
    observation.resource = tap->resource;
    observation.scope = tap->scope;
    feed->spec.observe(&observation, feed->spec.data);
}

/* What comes before the server's first word waits for it, since our own clock may be off. */
static void observe(Tap *tap, Observation observation)
{
    if (!tap->feed->declared) {
        tap->feed->declared = true;
        EACH (const Tap, other, tap->feed->taps)
            deliver(other, (Observation){OBSERVED_STATE,
                                         .state = other->watch ? SOURCE_LOADING : SOURCE_OFF});
    }
    if (tap->list_begun && observation.type != OBSERVED_STATE) {
        tap->list_begun = false;
        deliver(tap, (Observation){OBSERVED_LIST_BEGIN});
    }
    deliver(tap, observation);
}

static void on_list_begin(void *data)
{
    Tap *tap = data;
    tap->list_begun = true;
}

static void on_object(KubeChange change, json_object *object, void *data)
{
    static const ObservationType types[] = {
        [KUBE_LISTED] = OBSERVED_LISTED,
        [KUBE_ADDED] = OBSERVED_CHANGE,
        [KUBE_MODIFIED] = OBSERVED_CHANGE,
        [KUBE_DELETED] = OBSERVED_DELETION,
    };
    Tap *tap = data;
    tap->feed->reached = true;
    clean_object(tap->feed->spec.cleaner, tap->resource, object);
    observe(tap, (Observation){types[change], .object = object});
}

static void on_list_end(void *data)
{
    observe(data, (Observation){OBSERVED_LIST_END});
}

static void fail(Feed *feed, const GError *cause)
{
    g_autofree char *why = text_scrub(cause ? cause->message : "the server has none of the kinds");
    g_autofree char *where = scope_describe(feed->spec.namespaces);
    g_autoptr(GError) error = NULL;
    if (g_error_matches(cause, KUBE_ERROR, KUBE_ERROR_FORBIDDEN))
        error_set(&error, APP_ERROR_CONFIG,
                  "your role cannot list workloads %s %s: %s\nName a namespace that it covers "
                  "with -n, or ask for a wider role.",
                  feed->spec.namespaces ? "in" : "across",
                  feed->spec.namespaces ? where : "the cluster", why);
    else
        error_set(&error, APP_ERROR_CONFIG, "%s", why);
    feed->judged = true;
    feed->spec.fail(error, feed->spec.data);
}

/* Takes a source's first answer. */
static void judge(Feed *feed, const Tap *tap, const KubeWatchStatus *status)
{
    bool cut_off = status->error && error_is_connection(status->error);
    if (cut_off && !feed->reached) {
        fail(feed, status->error);
        return;
    }
    feed->reached = true;
    if (!name_may_be(NULL, tap->resource))
        return;

    feed->judged = status->state == KUBE_WATCH_LIVE;
    if (status->error && status->state != KUBE_WATCH_ABSENT &&
        (!feed->refusal || tap->resource == kind_at(0)->resource)) {
        g_clear_error(&feed->refusal);
        feed->refusal = g_error_copy(status->error);
    }
    if (!--feed->kinds_unanswered && !feed->judged)
        fail(feed, feed->refusal);
}

static void on_status(const KubeWatchStatus *status, void *data)
{
    static const SourceState states[] = {
        [KUBE_WATCH_LOADING] = SOURCE_LOADING, [KUBE_WATCH_LIVE] = SOURCE_LIVE,
        [KUBE_WATCH_STALE] = SOURCE_STALE,     [KUBE_WATCH_FORBIDDEN] = SOURCE_FORBIDDEN,
        [KUBE_WATCH_ABSENT] = SOURCE_ABSENT,
    };
    Tap *tap = data;
    Feed *feed = tap->feed;
    if (!tap->answered) {
        tap->answered = true;
        feed->unanswered--;
        if (!feed->judged)
            judge(feed, tap, status);
    }

    g_autofree char *message = status->error ? text_scrub(status->error->message) : NULL;
    observe(tap, (Observation){OBSERVED_STATE, .state = states[status->state],
                               .since = status->since / G_USEC_PER_SEC, .message = message});
}

static void add_tap(Feed *feed, const Resource *resource, const char *scope)
{
    static const KubeWatchHandler handler = {on_list_begin, on_object, on_list_end, on_status};
    Tap *tap = g_new(Tap, 1);
    *tap = (Tap){feed, resource, scope};
    g_ptr_array_add(feed->taps, tap);

    SecretsMode mode = resource == &resource_secrets ? feed->spec.secrets : SECRETS_METADATA;
    if (mode == SECRETS_OFF)
        return;
    KubeWatchSpec spec = {
        .prefix = resource->api,
        .plural = resource->plural,
        .namespace = scope,
        .shape = mode == SECRETS_DIGEST ? resource_secrets_with_data : resource->shape,
        .metadata_only = resource->metadata_only && mode != SECRETS_DIGEST,
        .optional = resource->optional,
        .list_only = feed->spec.once,
        .latest = feed->spec.latest && name_may_be(NULL, resource),
    };
    tap->watch = kube_watch_new(feed->spec.client, &spec, &handler, tap);
    feed->unanswered++;
    feed->kinds_unanswered += name_may_be(NULL, resource);
}

static void tap_free(gpointer data)
{
    Tap *tap = data;
    g_clear_pointer(&tap->watch, kube_watch_free);
    g_free(tap);
}

static void ask_next(Feed *feed);

static void on_release(const KubeReply *reply, void *data)
{
    Question *question = data;
    Feed *feed = question->feed;
    const Object *release = question->release;
    g_autoptr(json_object) answer =
        clean_release_error(release->namespace, release->name, reply->error ? NULL : reply->body);

    EACH (Tap, tap, feed->taps)
        if (tap->resource == &resource_secrets &&
            (!tap->scope || g_str_equal(tap->scope, release->namespace)))
            deliver(tap, (Observation){OBSERVED_RELEASE_ERROR, .object = answer});
    g_ptr_array_remove_fast(feed->asked, question);
    ask_next(feed);
}

static void ask_next(Feed *feed)
{
    if (feed->asked->len >= QUESTIONS_AT_ONCE || g_queue_is_empty(&feed->waiting))
        return;
    Question *question = g_new(Question, 1);
    *question = (Question){feed, g_queue_pop_head(&feed->waiting)};
    g_autofree char *path = kube_path(resource_secrets.api, question->release->namespace,
                                      resource_secrets.plural, question->release->name, NULL);
    question->request = kube_request_new(feed->spec.client, &(KubeRequestSpec){KUBE_GET, path},
                                         on_release, question);
    g_ptr_array_add(feed->asked, question);
}

void feed_ask(Feed *feed, Object *release)
{
    g_queue_push_tail(&feed->waiting, release);
    ask_next(feed);
}

static void question_free(gpointer data)
{
    Question *question = data;
    kube_request_free(question->request);
    object_unref(question->release);
    g_free(question);
}

Feed *feed_new(const FeedSpec *spec)
{
    Feed *feed = g_new0(Feed, 1);
    feed->spec = *spec;
    feed->taps = g_ptr_array_new_with_free_func(tap_free);
    feed->asked = g_ptr_array_new_with_free_func(question_free);

    const Resource *resource;
    for (guint i = 0; (resource = resource_at(i)); i++) {
        if (!spec->namespaces)
            add_tap(feed, resource, NULL);
        for (const char *const *name = spec->namespaces; name && *name; name++)
            add_tap(feed, resource, *name);
    }
    return feed;
}

void feed_free(Feed *feed)
{
    g_ptr_array_unref(feed->taps);
    g_ptr_array_unref(feed->asked);
    g_queue_clear_full(&feed->waiting, object_unref);
    g_clear_error(&feed->refusal);
    g_free(feed);
}
