/* Tests the findings about outages and Services, and similar harmless cases. */
#include <string.h>

#include "tests/unit/support/story.h"

#define PULL_FAILS WAITING("ErrImagePull")

static void select_pods(FakeCluster *cluster, const char *name, const char *selector)
{
    cluster_patch(cluster, &resource_services, name, "helm", "{'spec':{'selector':{%s}}}",
                  selector);
}

static void install_with_service(FakeCluster *cluster, const char *service)
{
    select_pods(cluster, service, "'app':'web'");
    story_install(cluster, "helm", "{}");
    cluster_open(cluster);
}

static void add_other_workload(FakeCluster *cluster, const char *app)
{
    cluster_patch(cluster, &resource_deployments, "other", "helm",
                  "{'spec':{'replicas':0,'template':{'metadata':{'labels':{'app':'%s'}}}}}", app);
}

static void recreate(FakeCluster *cluster, const char *container)
{
    story_install(cluster, "helm", "{}");
    cluster_open(cluster);
    story_edit(cluster, "helm", story_image("2"));
    cluster_delete(cluster, &resource_pods, "web-r1-000");
    cluster_delete(cluster, &resource_pods, "web-r1-001");
    cluster_roll(cluster, container);
}

static void recreate_with_a_missing_image(FakeCluster *cluster)
{
    recreate(cluster, PULL_FAILS);
}

static void recreate_that_is_starting(FakeCluster *cluster)
{
    recreate(cluster, WAITING("ContainerCreating"));
}

static void first_pull_is_slow(FakeCluster *cluster)
{
    cluster_open(cluster);
    story_install(cluster, "helm", "{'spec':{'replicas':0}}");
    story_edit(cluster, "helm", "{'spec':{'replicas':2}}");
    cluster_roll(cluster, PULL_FAILS);
}

static void selector_mistyped(FakeCluster *cluster)
{
    install_with_service(cluster, "web");
    select_pods(cluster, "web", "'app':'wbe'");
    cluster_wait(cluster, 10);
}

static void selector_mistyped_under_another_name(FakeCluster *cluster)
{
    install_with_service(cluster, "front");
    select_pods(cluster, "front", "'app':'wbe'");
    cluster_wait(cluster, 10);
}

static void selector_moves_to_another_workload(FakeCluster *cluster)
{
    install_with_service(cluster, "web");
    select_pods(cluster, "web", "'app':'green'");
    cluster_wait(cluster, 1);
    add_other_workload(cluster, "green");
    cluster_wait(cluster, 10);
}

static void selector_wants_a_label_set_at_run_time(FakeCluster *cluster)
{
    select_pods(cluster, "web", "'app':'web','role':'leader'");
    story_install(cluster, "helm", "{}");
    cluster_open(cluster);
}

static const Story stories[] = {
    {"Recreate with a missing image is an outage at once", recreate_with_a_missing_image,
     "image-pull outage", NULL, "down"},
    {"harmless: Recreate, with the new pods starting", recreate_that_is_starting, "", NULL, "down"},
    {"harmless: a new workload whose first pull fails", first_pull_is_slow, "", NULL},
    {"a mistyped selector names the wrong label", selector_mistyped, "no-endpoints", NULL,
     "degraded", "", "it wants the label app=wbe, and this workload's pods have web"},
    {"another Service's mistyped selector is found only if watched",
     selector_mistyped_under_another_name, "no-endpoints", ""},
    {"harmless: the Service moves to another workload", selector_moves_to_another_workload, "",
     NULL, "healthy"},
    {"harmless: a label that an operator adds to pods", selector_wants_a_label_set_at_run_time, "",
     NULL, "healthy"},
};

static Fixture *view_deletion(FakeCluster *cluster, gint64 seconds_after)
{
    cluster_delete(cluster, &resource_deployments, "web");
    cluster_wait(cluster, seconds_after);
    return cluster_view_live(cluster);
}

static guint count_rows(const Fixture *fixture)
{
    g_autoptr(GPtrArray) rows = model_workloads(fixture->model);
    return rows->len;
}

static void a_deleted_workload_keeps_its_row_for_an_hour(void **state G_GNUC_UNUSED)
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    install_with_service(cluster, "front");
    g_autoptr(Fixture) fixture = view_deletion(cluster, 10);
    const Workload *web = fixture_workload(fixture, "web");
    assert_int_equal(web->state, STATE_DOWN);
    assert_contains(fixture_finding(web, FINDING_WORKLOAD_DELETED)->summary, "Service front");
    fixture_wait(fixture, HOUR);
    assert_int_equal(count_rows(fixture), 0);
    assert_contains(fixture->entries->str, "cleared: deleted");
}

static void a_deleted_workload_gives_way_to_one_of_its_name(void **state G_GNUC_UNUSED)
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    install_with_service(cluster, "front");
    cluster_delete(cluster, &resource_deployments, "web");
    cluster_wait(cluster, 10);
    story_edit(cluster, "helm", "{'spec':{'replicas':0}}");
    g_autoptr(Fixture) fixture = cluster_view_live(cluster);
    assert_int_equal(count_rows(fixture), 1);
    assert_null(fixture_workload(fixture, "web")->deleted);
}

static void an_uninstall_or_a_rename_raises_no_alarm(void **state G_GNUC_UNUSED)
{
    for (int renamed = 0; renamed < 2; renamed++) {
        g_autoptr(FakeCluster) cluster = cluster_new();
        install_with_service(cluster, "front");
        cluster_delete(cluster, &resource_deployments, "web");
        cluster_wait(cluster, 1);
        if (renamed)
            add_other_workload(cluster, "web");
        else
            cluster_delete(cluster, &resource_services, "front");
        cluster_wait(cluster, MINUTE);
        g_autoptr(Fixture) fixture = cluster_view_live(cluster);
        assert_int_equal(count_rows(fixture), renamed);
        assert_null(strstr(fixture->entries->str, "finding"));
    }
}

static void a_list_without_a_watch_is_not_live(void **state G_GNUC_UNUSED)
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    install_with_service(cluster, "web");
    g_autoptr(Fixture) fixture = cluster_view_live(cluster);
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
