/* Workloads that do not serve though no pod says so, each beside the nearest harmless thing. */
#include "tests/unit/support/story.h"

#define PULL_FAILS WAITING("ErrImagePull")

static void select_pods(World *world, const char *name, const char *selector)
{
    world_patch(world, &resource_services, name, "helm", "{'spec':{'selector':{%s}}}", selector);
}

static void install_with_service(World *world, const char *service)
{
    select_pods(world, service, "'app':'web'");
    story_install(world, "helm", "{}");
    world_open(world);
}

static void add_other_workload(World *world, const char *app)
{
    world_patch(world, &resource_deployments, "other", "helm",
                "{'spec':{'replicas':0,'template':{'metadata':{'labels':{'app':'%s'}}}}}", app);
}

static void recreate(World *world, const char *container)
{
    story_install(world, "helm", "{}");
    world_open(world);
    story_edit(world, "helm", story_image("2"));
    world_delete(world, &resource_pods, "web-r1-000");
    world_delete(world, &resource_pods, "web-r1-001");
    world_roll(world, container);
}

static void recreate_with_a_missing_image(World *world)
{
    recreate(world, PULL_FAILS);
}

static void recreate_that_is_starting(World *world)
{
    recreate(world, WAITING("ContainerCreating"));
}

static void first_pull_is_slow(World *world)
{
    world_open(world);
    story_install(world, "helm", "{'spec':{'replicas':0}}");
    story_edit(world, "helm", "{'spec':{'replicas':2}}");
    world_roll(world, PULL_FAILS);
}

static void selector_mistyped(World *world)
{
    install_with_service(world, "web");
    select_pods(world, "web", "'app':'wbe'");
    world_wait(world, 10);
}

static void selector_mistyped_under_another_name(World *world)
{
    install_with_service(world, "front");
    select_pods(world, "front", "'app':'wbe'");
    world_wait(world, 10);
}

static void selector_moves_to_another_workload(World *world)
{
    install_with_service(world, "web");
    select_pods(world, "web", "'app':'green'");
    world_wait(world, 1);
    add_other_workload(world, "green");
    world_wait(world, 10);
}

static void selector_wants_a_label_set_at_run_time(World *world)
{
    select_pods(world, "web", "'app':'web','role':'leader'");
    story_install(world, "helm", "{}");
    world_open(world);
}

static const Story stories[] = {
    {"Recreate with a missing image", recreate_with_a_missing_image, "image-pull outage", NULL,
     "down"},
    {"harmless: Recreate, with the new pods starting", recreate_that_is_starting, "", NULL, "down"},
    {"harmless: a new workload whose first pull fails", first_pull_is_slow, "", NULL},
    {"a mistyped selector", selector_mistyped, "no-endpoints", NULL, "degraded", "",
     "it wants the label app=wbe, and this workload's pods have web"},
    {"a mistyped selector, on a Service of another name", selector_mistyped_under_another_name,
     "no-endpoints", ""},
    {"harmless: the Service moves to another workload", selector_moves_to_another_workload, "",
     NULL, "healthy"},
    {"harmless: a label that an operator adds to pods", selector_wants_a_label_set_at_run_time, "",
     NULL, "healthy"},
};

static Fixture *view_deletion(World *world, gint64 seconds_after)
{
    world_delete(world, &resource_deployments, "web");
    world_wait(world, seconds_after);
    return world_view_live(world);
}

static guint count_rows(const Fixture *fixture)
{
    g_autoptr(GPtrArray) rows = model_workloads(fixture->model);
    return rows->len;
}

static void a_deleted_workload_keeps_its_row_for_an_hour(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = world_new();
    install_with_service(world, "front");
    g_autoptr(Fixture) fixture = view_deletion(world, 10);
    const Workload *web = fixture_workload(fixture, "web");
    assert_int_equal(web->state, STATE_DOWN);
    assert_contains(fixture_finding(web, FINDING_WORKLOAD_DELETED)->summary, "Service front");
    fixture_wait(fixture, HOUR);
    assert_int_equal(count_rows(fixture), 0);
    assert_contains(fixture->told->str, "cleared: deleted");
}

static void a_deleted_workload_gives_way_to_one_of_its_name(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = world_new();
    install_with_service(world, "front");
    world_delete(world, &resource_deployments, "web");
    world_wait(world, 10);
    story_edit(world, "helm", "{'spec':{'replicas':0}}");
    g_autoptr(Fixture) fixture = world_view_live(world);
    assert_int_equal(count_rows(fixture), 1);
    assert_null(fixture_workload(fixture, "web")->deleted);
}

static void an_uninstall_or_a_rename_raises_no_alarm(void **state G_GNUC_UNUSED)
{
    for (int renamed = 0; renamed < 2; renamed++) {
        g_autoptr(World) world = world_new();
        install_with_service(world, "front");
        world_delete(world, &resource_deployments, "web");
        world_wait(world, 1);
        if (renamed)
            add_other_workload(world, "web");
        else
            world_delete(world, &resource_services, "front");
        world_wait(world, MINUTE);
        g_autoptr(Fixture) fixture = world_view_live(world);
        assert_int_equal(count_rows(fixture), renamed);
        assert_null(strstr(fixture->told->str, "finding"));
    }
}

static void a_list_without_a_watch_is_not_live(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = world_new();
    install_with_service(world, "web");
    g_autoptr(Fixture) fixture = world_view_live(world);
    fixture_set_state(fixture, &resource_deployments, SOURCE_FORBIDDEN);
    assert_int_equal(model_stale_since(fixture->model), fixture->now);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deleted_workload_keeps_its_row_for_an_hour),
        cmocka_unit_test(a_deleted_workload_gives_way_to_one_of_its_name),
        cmocka_unit_test(an_uninstall_or_a_rename_raises_no_alarm),
        cmocka_unit_test(a_list_without_a_watch_is_not_live),
    };
    return stories_run("serving", stories, G_N_ELEMENTS(stories)) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
