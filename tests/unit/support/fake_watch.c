/* The part of world.h that shows a story to a model. */
#include <string.h>

#include "tests/unit/support/fake_cluster.h"

/* Watches are taken to run ahead of each other by no more than this. */
enum { SKEW_SECONDS = 2 };

static void answer_questions(const World *world, Fixture *fixture)
{
    for (Object *release; (release = model_take_question(fixture->model)); object_unref(release)) {
        g_autoptr(json_object) error = json_object_new_string(world->helm_error);
        g_autofree char *record =
            g_strdup_printf("{\"info\":{\"description\":%s}}", json_object_to_json_string(error));
        g_autofree char *once = g_base64_encode((guchar *)record, strlen(record));
        g_autofree char *twice = g_base64_encode((guchar *)once, strlen(once));
        g_autoptr(json_object) secret = fixture_json("{'data':{'release':'%s'}}", twice);
        g_autoptr(json_object) answer =
            clean_release_error(release->namespace, release->name, secret);
        model_observe(fixture->model, &(Observation){OBSERVED_RELEASE_ERROR, fixture->now,
                                                     &resource_secrets, NULL, answer});
        fixture_settle(fixture);
    }
}

/* Lists one resource, or all, as they were before the log's entry `end`. */
static void list(const World *world, Fixture *fixture, const Resource *only, guint end)
{
    g_autoptr(GHashTable) met = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = end; i-- > 0;) {
        const Happening *last = world->log->pdata[i];
        char *key = g_strconcat(last->resource->plural, "/",
                                lookup_text(last->object, "metadata.name"), NULL);
        if (g_hash_table_add(met, key) && last->type == OBSERVED_CHANGE &&
            (!only || only == last->resource)) {
            fixture_observe(fixture, OBSERVED_LISTED, last->resource, last->object);
            fixture_settle(fixture);
        }
    }
}

static Fixture *start(const World *world, Time now, guint end)
{
    Fixture *fixture = fixture_new();
    fixture->now = now;
    fixture->digests = world->digests;
    list(world, fixture, NULL, end);
    fixture_sync(fixture);
    answer_questions(world, fixture);
    assert_true(model_synced(fixture->model));
    return fixture;
}

static void deliver(const World *world, Fixture *fixture, const Happening *happening)
{
    fixture_wait(fixture, MAX(happening->time - fixture->now, 0));
    fixture_observe(fixture, happening->type, happening->resource, happening->object);
    fixture_settle(fixture);
    answer_questions(world, fixture);
}

Fixture *world_view_late(const World *world)
{
    return start(world, world->now, world->log->len);
}

Fixture *world_view_live(const World *world)
{
    Fixture *fixture = start(world, world->opened, world->opening);
    for (guint i = world->opening; i < world->log->len; i++)
        deliver(world, fixture, world->log->pdata[i]);
    fixture_wait(fixture, world->now - fixture->now);
    return fixture;
}

static void relist(const World *world, Fixture *fixture, const Resource *resource, guint end)
{
    fixture_set_state(fixture, resource, SOURCE_STALE);
    fixture_observe(fixture, OBSERVED_LIST_BEGIN, resource, NULL);
    list(world, fixture, resource, end);
    fixture_observe(fixture, OBSERVED_LIST_END, resource, NULL);
    fixture_set_state(fixture, resource, SOURCE_LIVE);
    fixture_settle(fixture);
    answer_questions(world, fixture);
}

/* The place in `left` of a happening that may come next: the first of its resource. */
static guint pick(const GPtrArray *left, GRand *random)
{
    const Happening *first = left->pdata[0];
    guint near = 0;
    EACH (const Happening, happening, left)
        near += happening->time <= first->time + SKEW_SECONDS;
    const Happening *chosen = left->pdata[g_rand_int_range(random, 0, (gint32)near)];
    guint at = 0;
    while (((Happening *)left->pdata[at])->resource != chosen->resource)
        at++;
    return at;
}

Fixture *world_view_shuffled(const World *world, guint32 seed, bool lossy)
{
    Fixture *fixture = start(world, world->opened, world->opening);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    for (guint i = world->opening; i < world->log->len; i++)
        g_ptr_array_add(left, world->log->pdata[i]);
    const Happening *back =
        left->len ? left->pdata[g_rand_int_range(random, 0, (gint32)left->len)] : NULL;
    Time lost_from = back && lossy ? back->time - g_rand_int_range(random, 0, 30) : G_MAXINT64;

    while (left->len) {
        const Happening *happening = g_ptr_array_remove_index(left, pick(left, random));
        bool lost = back && happening->resource == back->resource && happening->time >= lost_from;
        if (lost) {
            fixture_wait(fixture, MAX(happening->time - fixture->now, 0));
            fixture_set_state(fixture, happening->resource, SOURCE_STALE);
            fixture_settle(fixture);
        } else {
            deliver(world, fixture, happening);
        }
        guint index;
        if (happening == back && g_ptr_array_find(world->log, back, &index)) {
            relist(world, fixture, back->resource, index + 1);
            back = NULL;
        }
    }
    fixture_wait(fixture, world->now - fixture->now);
    return fixture;
}
