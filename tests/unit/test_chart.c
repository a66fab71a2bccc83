/* The samples of pods by revision, and how they become a chart's columns. */
#include "tests/unit/support/story.h"
#include "tui/widgets/chart_data.h"

static FakeCluster *upgraded(const char *container)
{
    FakeCluster *cluster = cluster_new();
    story_install(cluster, "helm", "{}");
    cluster_open(cluster);
    cluster_wait(cluster, 5 * MINUTE);
    story_edit(cluster, "helm", story_image("2"));
    cluster_roll(cluster, container);
    cluster_wait(cluster, 5 * MINUTE);
    return cluster;
}

/* The column that holds the moment `ago` seconds before the present. */
static PodSample pods_at(const Fixture *fixture, gint64 ago)
{
    const History *history = fixture_workload(fixture, "web")->serving->object->history;
    g_autofree PodSample *column = chart_data_pods(
        &(Window){fixture->now - ago, 1, 1}, history->pod_samples, model_gaps(fixture->model));
    return *column;
}

static void assert_pods(PodSample pods, int old_ready, int new_ready, int new_unready, bool failing)
{
    assert_true(pods.time != 0);
    assert_int_equal(pods.old_ready, old_ready);
    assert_int_equal(pods.new_ready, new_ready);
    assert_int_equal(pods.new_unready, new_unready);
    assert_int_equal(pods.failing, failing);
}

static void a_crashing_revision_is_apart_whether_watched_or_rebuilt(G_GNUC_UNUSED void **state)
{
    g_autoptr(FakeCluster) cluster = upgraded(WAITING("CrashLoopBackOff"));
    g_autoptr(Fixture) live = cluster_view_live(cluster), late = cluster_view_late(cluster);
    for (int rebuilt = 0; rebuilt < 2; rebuilt++) {
        const Fixture *viewer = rebuilt ? late : live;
        assert_pods(pods_at(viewer, 7 * MINUTE), 2, 0, 0, false);
        assert_pods(pods_at(viewer, 2 * MINUTE), 2, 0, 2, true);
        assert_int_equal(pods_at(viewer, 2 * MINUTE).rebuilt, rebuilt);
        assert_false(pods_at(viewer, 0).rebuilt);
        assert_true(pods_at(viewer, 0).error);
    }
}

static void pods_that_are_gone_are_unknown_and_not_zero(G_GNUC_UNUSED void **state)
{
    g_autoptr(FakeCluster) cluster = upgraded(NULL);
    g_autoptr(Fixture) live = cluster_view_live(cluster), late = cluster_view_late(cluster);
    assert_pods(pods_at(live, 7 * MINUTE), 2, 0, 0, false);
    assert_int_equal(pods_at(late, 7 * MINUTE).time, 0);
    assert_pods(pods_at(late, 2 * MINUTE), 0, 2, 0, false);
    assert_false(pods_at(late, 0).error);
}

static void a_column_keeps_a_dip_and_a_failure(G_GNUC_UNUSED void **state)
{
    static const PodSample seen[] = {
        {100, 4}, {111, 4, 0, 1, .failing = true}, {113, 1}, {113, 4}, {125, 4, 1}};
    History *history = history_new(100);
    for (guint i = 0; i < G_N_ELEMENTS(seen); i++)
        history_add_pod_sample(history, seen[i]);
    g_autoptr(GPtrArray) gaps = g_ptr_array_new();
    g_ptr_array_add(gaps, &(Entry){.time = 142});
    g_autofree PodSample *columns =
        chart_data_pods(&(Window){90, 10, 6}, history->pod_samples, gaps);
    assert_int_equal(columns[0].time, 0);
    assert_pods(columns[2], 1, 0, 1, true);
    assert_pods(columns[4], 4, 1, 0, false);
    assert_int_equal(columns[5].time, 0);
    assert_int_equal(sizeof(PodSample), 16);
    history_unref(history);
}

static void every_band_of_a_stack_shows_and_fits(G_GNUC_UNUSED void **state)
{
    static const guint16 counts[] = {0, 1, 2, 7, 300};
    enum { N = G_N_ELEMENTS(counts) };
    for (int i = 0; i < N * N * N * 8; i++) {
        PodSample pods = {1, counts[i % N], counts[i / N % N], counts[i / N / N % N]};
        int rows = 3 + i / (N * N * N), total = pod_sample_ready(&pods) + pods.new_unready;
        Stack stack = chart_data_stack(&pods, MAX(total, 1), rows);
        assert_int_equal(stack.old_ready > 0, pods.old_ready > 0);
        assert_int_equal(stack.new_ready > stack.old_ready, pods.new_ready > 0);
        assert_int_equal(stack.new_unready > stack.new_ready, pods.new_unready > 0);
        assert_int_equal(stack.new_unready, total ? rows : 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crashing_revision_is_apart_whether_watched_or_rebuilt),
        cmocka_unit_test(pods_that_are_gone_are_unknown_and_not_zero),
        cmocka_unit_test(a_column_keeps_a_dip_and_a_failure),
        cmocka_unit_test(every_band_of_a_stack_shows_and_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
