/* The part of world.h that shows a story to a model. */
#include <string.h>

#include "tests/unit/support/fake_cluster.h"

/* Watches are taken to run ahead of each other by no more than this. */
enum { SKEW_SECONDS = 2 };

static void answer_fetch_requests(const FakeCluster *cluster, Fixture *fixture)
{
    for (Object *release; (release = model_take_fetch_request(fixture->model));
         object_unref(release)) {
        g_autoptr(json_object) error = json_object_new_string(cluster->helm_error);
        g_autofree char *record =
            g_strdup_printf("{\"info\":{\"description\":%s}}", json_object_to_json_string(error));
        g_autofree char *once = g_base64_encode((guchar *)record, strlen(record));
        g_autofree char *twice = g_base64_encode((guchar *)once, strlen(once));
        g_autoptr(json_object) secret = fixture_json("{'data':{'release':'%s'}}", twice);
        g_autoptr(json_object) answer =
            redact_helm_error(release->namespace, release->name, secret);
        model_observe(fixture->model, &(Observation){OBSERVED_HELM_ERROR, fixture->now,
                                                     &resource_secrets, NULL, answer});
        fixture_reconcile(fixture);
    }
}

/* Lists one resource, or all, as they were before the log's entry `end`. */
static void list(const FakeCluster *cluster, Fixture *fixture, const Resource *only, guint end)
{
    g_autoptr(GHashTable) met = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = end; i-- > 0;) {
        const WatchEvent *last = cluster->log->pdata[i];
        char *key = g_strconcat(last->resource->plural, "/",
                                lookup_text(last->object, "metadata.name"), NULL);
        if (g_hash_table_add(met, key) && last->type == OBSERVED_CHANGE &&
            (!only || only == last->resource)) {
            fixture_observe(fixture, OBSERVED_LISTED, last->resource, last->object);
            fixture_reconcile(fixture);
        }
    }
}

static Fixture *start(const FakeCluster *cluster, Time now, guint end)
{
    Fixture *fixture = fixture_new();
    fixture->now = now;
    fixture->digests = cluster->digests;
    list(cluster, fixture, NULL, end);
    fixture_sync(fixture);
    answer_fetch_requests(cluster, fixture);
    assert_true(model_synced(fixture->model));
    return fixture;
}

static void deliver(const FakeCluster *cluster, Fixture *fixture, const WatchEvent *happening)
{
    fixture_wait(fixture, MAX(happening->time - fixture->now, 0));
    fixture_observe(fixture, happening->type, happening->resource, happening->object);
    fixture_reconcile(fixture);
    answer_fetch_requests(cluster, fixture);
}

Fixture *cluster_view_late(const FakeCluster *cluster)
{
    return start(cluster, cluster->now, cluster->log->len);
}

Fixture *cluster_view_live(const FakeCluster *cluster)
{
    Fixture *fixture = start(cluster, cluster->opened, cluster->opening);
    for (guint i = cluster->opening; i < cluster->log->len; i++)
        deliver(cluster, fixture, cluster->log->pdata[i]);
    fixture_wait(fixture, cluster->now - fixture->now);
    return fixture;
}

static void relist(const FakeCluster *cluster, Fixture *fixture, const Resource *resource,
                   guint end)
{
    fixture_set_state(fixture, resource, SOURCE_STALE);
    fixture_observe(fixture, OBSERVED_LIST_BEGIN, resource, NULL);
    list(cluster, fixture, resource, end);
    fixture_observe(fixture, OBSERVED_LIST_END, resource, NULL);
    fixture_set_state(fixture, resource, SOURCE_LIVE);
    fixture_reconcile(fixture);
    answer_fetch_requests(cluster, fixture);
}

/* The place in `left` of a happening that may come next: the first of its resource. */
static guint pick(const GPtrArray *left, GRand *random)
{
    const WatchEvent *first = left->pdata[0];
    guint near = 0;
    EACH (const WatchEvent, happening, left)
        near += happening->time <= first->time + SKEW_SECONDS;
    const WatchEvent *chosen = left->pdata[g_rand_int_range(random, 0, (gint32)near)];
    guint at = 0;
    while (((WatchEvent *)left->pdata[at])->resource != chosen->resource)
        at++;
    return at;
}

Fixture *cluster_view_shuffled(const FakeCluster *cluster, guint32 seed, bool lossy)
{
    Fixture *fixture = start(cluster, cluster->opened, cluster->opening);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    for (guint i = cluster->opening; i < cluster->log->len; i++)
        g_ptr_array_add(left, cluster->log->pdata[i]);
    const WatchEvent *back =
        left->len ? left->pdata[g_rand_int_range(random, 0, (gint32)left->len)] : NULL;
    Time lost_from = back && lossy ? back->time - g_rand_int_range(random, 0, 30) : G_MAXINT64;

    while (left->len) {
        const WatchEvent *happening = g_ptr_array_remove_index(left, pick(left, random));
        bool lost = back && happening->resource == back->resource && happening->time >= lost_from;
        if (lost) {
            fixture_wait(fixture, MAX(happening->time - fixture->now, 0));
            fixture_set_state(fixture, happening->resource, SOURCE_STALE);
            fixture_reconcile(fixture);
        } else {
            deliver(cluster, fixture, happening);
        }
        guint index;
        if (happening == back && g_ptr_array_find(cluster->log, back, &index)) {
            relist(cluster, fixture, back->resource, index + 1);
            back = NULL;
        }
    }
    fixture_wait(fixture, cluster->now - fixture->now);
    return fixture;
}
