/* How `wait` evaluates a rollout, second by second. */
#include "model/diagnosis/verdict.h"
#include "tests/unit/support/story.h"

#include <string.h>

enum { STABLE_FOR = 30 };

#define RESTARTED_AT "kubectl.kubernetes.io/restartedAt"

typedef struct {
    FakeCluster *cluster;
    Fixture *fixture;
    guint delivered;
    Gate *gate;
    GateState state;
    GString *lines;
} Waiter;

static int set_up(void **state)
{
    Waiter *waiter = *state = g_new0(Waiter, 1);
    waiter->cluster = cluster_new();
    waiter->lines = g_string_new(NULL);
    return 0;
}

static int tear_down(void **state)
{
    Waiter *waiter = *state;
    g_clear_pointer(&waiter->gate, gate_free);
    g_clear_pointer(&waiter->fixture, fixture_free);
    cluster_free(waiter->cluster);
    g_string_free(waiter->lines, TRUE);
    g_free(waiter);
    return 0;
}

static void on_report(const char *line, const Finding *finding, void *data)
{
    g_string_append_printf(data, "%s %s\n", line, finding ? finding_type(finding->code)->code : "");
}

static void evaluate(Waiter *waiter)
{
    Time now = waiter->fixture->now;
    if (waiter->state == GATE_PENDING)
        waiter->state = gate_evaluate(waiter->gate, fixture_workload(waiter->fixture, "web"), now,
                                      now * G_USEC_PER_SEC);
}

static void start_waiting(Waiter *waiter)
{
    waiter->fixture = cluster_view_late(waiter->cluster);
    waiter->delivered = waiter->cluster->log->len;
    waiter->gate = gate_new(fixture_workload(waiter->fixture, "web"),
                            &(GateRules){STABLE_FOR, FIXTURE_GRACE, on_report, waiter->lines});
    evaluate(waiter);
}

static void pass_until(Waiter *waiter, Time time)
{
    while (waiter->fixture->now < time) {
        fixture_wait(waiter->fixture, 1);
        evaluate(waiter);
    }
}

/* Delivers the cluster's events to the gate, and lets `seconds` more pass. The first verdict is
 * final. */
static GateState after(Waiter *waiter, gint64 seconds)
{
    cluster_wait(waiter->cluster, seconds);
    while (waiter->delivered < waiter->cluster->log->len) {
        const WatchEvent *next = waiter->cluster->log->pdata[waiter->delivered++];
        pass_until(waiter, next->time);
        fixture_observe(waiter->fixture, next->type, next->resource, next->object);
        fixture_reconcile(waiter->fixture);
        evaluate(waiter);
    }
    pass_until(waiter, waiter->cluster->now);
    return waiter->state;
}

static void upgrade(Waiter *waiter, const char *patch, const char *container)
{
    story_edit(waiter->cluster, "helm", patch);
    start_waiting(waiter);
    cluster_roll(waiter->cluster, container);
}

static void a_loss_of_readiness_starts_the_stable_time_again(void **state)
{
    Waiter *waiter = *state;
    story_install(waiter->cluster, "helm", "{}");
    upgrade(waiter, story_image("2"), NULL);
    cluster_wait(waiter->cluster, STABLE_FOR - 5);
    cluster_set_pods(waiter->cluster, UNREADY);
    cluster_set_pods(waiter->cluster, NULL);
    assert_int_equal(after(waiter, STABLE_FOR - 1), GATE_PENDING);
    assert_int_equal(after(waiter, 1), GATE_OPEN);
}

static void an_intermittent_fault_fails_after_the_grace(void **state)
{
    Waiter *waiter = *state;
    story_install(waiter->cluster, "helm", "{}");
    upgrade(waiter, story_image("2"), NULL);
    for (int round = 0; round < 5; round++) {
        cluster_wait(waiter->cluster, 15);
        cluster_set_pods(waiter->cluster, UNREADY);
        cluster_wait(waiter->cluster, 10);
        cluster_set_pods(waiter->cluster, NULL);
        assert_int_equal(after(waiter, 0), round < 4 ? GATE_PENDING : GATE_FAILED);
    }
    assert_contains(waiter->lines->str, "failed readiness-flap");
}

static void a_slow_start_and_a_fault_that_passes_are_waited_for(void **state)
{
    Waiter *waiter = *state;
    story_install(waiter->cluster, "helm", "{}");
    upgrade(waiter, story_image("2"), WAITING("ErrImagePull"));
    cluster_wait(waiter->cluster, FIXTURE_GRACE - 10);
    cluster_set_pods(waiter->cluster, UNREADY);
    assert_int_equal(after(waiter, 5 * MINUTE), GATE_PENDING);
    cluster_set_pods(waiter->cluster, NULL);
    cluster_roll(waiter->cluster, NULL);
    assert_int_equal(after(waiter, STABLE_FOR), GATE_OPEN);
}

static void an_older_revisions_finding_is_not_mentioned(void **state)
{
    Waiter *waiter = *state;
    story_install(waiter->cluster, "helm", "{}");
    story_edit(waiter->cluster, "helm", story_image("2"));
    cluster_roll(waiter->cluster, WAITING("ImagePullBackOff"));
    story_linger(waiter->cluster);
    upgrade(waiter, story_image("3"), NULL);
    assert_int_equal(after(waiter, STABLE_FOR), GATE_OPEN);
    assert_null(strstr(waiter->lines->str, "image-pull"));
}

static void the_same_fault_as_the_older_revisions_gets_its_own_grace(void **state)
{
    static const char crashing[] = WAITING("CrashLoopBackOff") ",'restartCount':4";
    Waiter *waiter = *state;
    story_install(waiter->cluster, "helm", "{}");
    cluster_set_pods(waiter->cluster, crashing);
    story_linger(waiter->cluster);
    upgrade(waiter, story_image("2"), crashing);
    assert_int_equal(after(waiter, FIXTURE_GRACE - 5), GATE_PENDING);
    assert_int_equal(after(waiter, 5), GATE_FAILED);
}

/* The first pod's container exits after a run of `ran` seconds, and is ready again at once. */
static void exit_after(Waiter *waiter, int ran, int restarts, const char *reason)
{
    FakeCluster *cluster = waiter->cluster;
    TextSpan started = fixture_time(cluster->now);
    cluster_wait(cluster, ran);
    TextSpan now = fixture_time(cluster->now);
    cluster_patch(cluster, &resource_pods, cluster_pod(cluster), "kubelet/status",
                  "{'status':{'containerStatuses':[{'name':'app','ready':true,'restartCount':%d,"
                  "'state':{'running':{'startedAt':'%s'}},'lastState':{'terminated':{"
                  "'exitCode':1,'reason':'%s','startedAt':'%s','finishedAt':'%s'}}}]}}",
                  restarts, now.text, reason, started.text, now.text);
}

static void crash_after(Waiter *waiter, int ran, int restarts)
{
    exit_after(waiter, ran, restarts, "Error");
}

static void assert_state_with_no_finding(const Fixture *viewer, const char *state)
{
    const Workload *web = fixture_workload(viewer, "web");
    assert_string_equal(workload_state_name(web->state), state);
    assert_null(workload_worst(web));
}

static void expect_state(const Waiter *waiter, const char *state)
{
    assert_state_with_no_finding(waiter->fixture, state);
    g_autoptr(Fixture) late = cluster_view_late(waiter->cluster);
    assert_state_with_no_finding(late, state);
    assert_int_equal(fixture_workload(late, "web")->last_change->completed,
                     g_str_equal(state, "healthy"));
}

/* Each run is longer than the stable time, and the third begins within the grace period. */
static void a_pod_that_is_ready_between_crashes_is_no_success(void **state)
{
    enum { RUN = STABLE_FOR + 5 };
    Waiter *waiter = *state;
    story_install(waiter->cluster, "helm", "{}");
    story_edit(waiter->cluster, "helm", story_image("2"));
    cluster_roll(waiter->cluster, NULL);
    crash_after(waiter, RUN, 1);
    crash_after(waiter, RUN, 2);
    start_waiting(waiter);
    assert_int_equal(after(waiter, RUN), GATE_PENDING);
    expect_state(waiter, "rolling");
    assert_contains(waiter->lines->str, "ready, but 1 pod crashed repeatedly");
    crash_after(waiter, 1, 3);
    assert_int_equal(after(waiter, 0), GATE_FAILED);
    assert_contains(waiter->lines->str, "failed crash-loop");
}

static void two_crashes_at_the_start_raise_no_alarm_and_cost_no_time(void **state)
{
    Waiter *waiter = *state;
    story_install(waiter->cluster, "helm", "{}");
    upgrade(waiter, story_image("2"), NULL);
    crash_after(waiter, 2, 1);
    after(waiter, 0);
    expect_state(waiter, "healthy");
    crash_after(waiter, 2, 2);
    assert_int_equal(after(waiter, STABLE_FOR - 1), GATE_PENDING);
    expect_state(waiter, "rolling");
    assert_int_equal(after(waiter, 2), GATE_OPEN);
    expect_state(waiter, "healthy");
    assert_null(strstr(waiter->fixture->entries->str, "finding"));
}

static void crashes_that_pass_do_not_fail_a_revision_that_had_completed(void **state)
{
    Waiter *waiter = *state;
    story_install(waiter->cluster, "helm", "{}");
    upgrade(waiter, story_image("2"), NULL);
    after(waiter, 1);
    cluster_set_pods(waiter->cluster, CRASH_LOOP);
    after(waiter, 0);
    const RevisionRecord *record = fixture_workload(waiter->fixture, "web")->last_change;
    assert_true(record->completed && record->failed);
    cluster_set_pods(waiter->cluster, NULL);
    crash_after(waiter, 2, 2);
    after(waiter, 0);
    assert_state_with_no_finding(waiter->fixture, "rolling");
    assert_false(record->failed);
}

static GateState verdict_ignoring(const Waiter *waiter, FindingCode code)
{
    g_autoptr(Fixture) viewer = cluster_view_late(waiter->cluster);
    const Workload *web = fixture_workload(viewer, "web");
    GateRules rules = {0, FIXTURE_GRACE, on_report, waiter->lines};
    rules.ignored[code] = true;
    Gate *gate = gate_new(web, &rules);
    GateState verdict = gate_evaluate(gate, web, viewer->now, viewer->now * G_USEC_PER_SEC);
    gate_free(gate);
    return verdict;
}

static void only_ignoring_their_own_finding_passes_pods_between_crashes(void **state)
{
    Waiter *waiter = *state;
    story_install(waiter->cluster, "helm", "{}");
    exit_after(waiter, 2, 2, "Error");
    assert_int_equal(verdict_ignoring(waiter, FINDING_CRASH_LOOP), GATE_OPEN);
    assert_int_equal(verdict_ignoring(waiter, FINDING_OOM_KILLED), GATE_PENDING);
    exit_after(waiter, 2, 2, "OOMKilled");
    assert_int_equal(verdict_ignoring(waiter, FINDING_CRASH_LOOP), GATE_PENDING);
    assert_int_equal(verdict_ignoring(waiter, FINDING_OOM_KILLED), GATE_OPEN);
}

static void ready_pods_that_no_service_selects_are_no_success(void **state)
{
    Waiter *waiter = *state;
    cluster_patch(waiter->cluster, &resource_services, "web", "helm",
                  "{'spec':{'selector':{'tier':'front'}}}");
    story_install(waiter->cluster, "helm",
                  "{'spec':{'template':{'metadata':{'labels':{'tier':'front'}}}}}");
    upgrade(waiter, "{'spec':{'template':{'metadata':{'labels':{'tier':null}}}}}", NULL);
    assert_int_equal(after(waiter, STABLE_FOR + 5), GATE_PENDING);
    assert_int_equal(after(waiter, FIXTURE_GRACE), GATE_FAILED);
    assert_contains(waiter->lines->str, "failed no-endpoints");
}

static void a_selector_that_is_changed_to_match_nothing_fails(void **state)
{
    Waiter *waiter = *state;
    cluster_patch(waiter->cluster, &resource_services, "front", "helm",
                  "{'spec':{'selector':{'app':'web'}}}");
    story_install(waiter->cluster, "helm", "{}");
    upgrade(waiter, story_image("2"), NULL);
    cluster_wait(waiter->cluster, STABLE_FOR - 3);
    cluster_patch(waiter->cluster, &resource_services, "front", "helm",
                  "{'spec':{'selector':{'app':'wbe'}}}");
    assert_int_equal(after(waiter, FIXTURE_GRACE + 5), GATE_FAILED);
    assert_contains(waiter->lines->str, "failed no-endpoints");
}

static void retarget(Waiter *waiter, const char *target)
{
    cluster_patch(waiter->cluster, &resource_services, "web", "helm",
                  "{'spec':{'selector':{'app':'web'},'ports':[{'port':80,'targetPort':%s}]}}",
                  target);
}

static void upgrade_with_target(Waiter *waiter, const char *target)
{
    retarget(waiter, "8080");
    story_install(waiter->cluster, "helm", "{}");
    retarget(waiter, target);
    upgrade(waiter,
            "{'spec':{'template':{'spec':{'containers':[{'name':'app','image':'web:2',"
            "'ports':[{'containerPort':8080}]}]}}}}",
            NULL);
}

static void a_missing_named_port_fails(void **state)
{
    Waiter *waiter = *state;
    upgrade_with_target(waiter, "'http'");
    assert_int_equal(after(waiter, STABLE_FOR + 5), GATE_PENDING);
    assert_int_equal(after(waiter, FIXTURE_GRACE), GATE_FAILED);
    assert_contains(waiter->lines->str, "failed port-mismatch");
}

static void an_undeclared_port_number_is_only_mentioned(void **state)
{
    Waiter *waiter = *state;
    upgrade_with_target(waiter, "9090");
    assert_int_equal(after(waiter, STABLE_FOR + 5), GATE_OPEN);
    assert_contains(waiter->lines->str, "warning port-mismatch");
}

static void a_deletion_that_a_finalizer_holds_fails(void **state)
{
    Waiter *waiter = *state;
    story_install(waiter->cluster, "helm", "{}");
    upgrade(waiter, story_image("2"), NULL);
    cluster_patch(waiter->cluster, &resource_deployments, "web", "",
                  "{'metadata':{'deletionTimestamp':'%s','finalizers':['example.test/hold']}}",
                  fixture_time(waiter->cluster->now).text);
    assert_int_equal(after(waiter, STABLE_FOR), GATE_FAILED);
    assert_contains(waiter->lines->str, "waits for finalizer example.test/hold");
}

static GateState after_scale_to_zero(Waiter *waiter, const char *manager, const char *container)
{
    story_install(waiter->cluster, "helm", "{}");
    upgrade(waiter, story_image("2"), container);
    story_edit(waiter->cluster, manager, "{'spec':{'replicas':0}}");
    cluster_roll(waiter->cluster, NULL);
    return after(waiter, STABLE_FOR);
}

static void a_crashing_revision_that_is_scaled_to_zero_fails(void **state)
{
    assert_int_equal(after_scale_to_zero(*state, "keda/scale", WAITING("CrashLoopBackOff")),
                     GATE_FAILED);
}

static void a_revision_that_was_scaled_to_zero_midway_fails_a_later_wait(void **state)
{
    Waiter *waiter = *state;
    story_install(waiter->cluster, "helm", "{}");
    story_edit(waiter->cluster, "helm", story_image("2"));
    cluster_roll(waiter->cluster, WAITING("CrashLoopBackOff"));
    cluster_wait(waiter->cluster, 10);
    story_edit(waiter->cluster, "", "{'spec':{'replicas':0}}");
    cluster_roll(waiter->cluster, NULL);
    start_waiting(waiter);
    assert_int_equal(after(waiter, STABLE_FOR), GATE_FAILED);
}

static void a_revision_that_was_scaled_to_zero_after_its_rollout_passes_a_later_wait(void **state)
{
    Waiter *waiter = *state;
    story_install(waiter->cluster, "helm", "{}");
    story_edit(waiter->cluster, "helm", story_image("2"));
    cluster_roll(waiter->cluster, NULL);
    cluster_wait(waiter->cluster, 10);
    story_edit(waiter->cluster, "", "{'spec':{'replicas':0}}");
    cluster_roll(waiter->cluster, NULL);
    start_waiting(waiter);
    assert_int_equal(after(waiter, STABLE_FOR), GATE_OPEN);
}

static void a_ready_revision_that_is_autoscaled_to_zero_succeeds(void **state)
{
    assert_int_equal(after_scale_to_zero(*state, "keda/scale", NULL), GATE_OPEN);
}

static void a_workload_that_was_meant_to_be_at_zero_succeeds(void **state)
{
    Waiter *waiter = *state;
    story_install(waiter->cluster, "helm", "{}");
    upgrade(waiter, "{'spec':{'replicas':0}}", NULL);
    assert_int_equal(after(waiter, STABLE_FOR), GATE_OPEN);
}

static void a_restart_that_is_undone_fails(void **state)
{
    Waiter *waiter = *state;
    story_install(waiter->cluster, "helm", "{}");
    upgrade(waiter, story_annotation(RESTARTED_AT, "'noon'"), NULL);
    story_edit(waiter->cluster, "kubectl", story_annotation(RESTARTED_AT, "null"));
    cluster_roll(waiter->cluster, NULL);
    assert_int_equal(after(waiter, STABLE_FOR), GATE_FAILED);
    assert_contains(waiter->lines->str, "rolled it back to revision 1");
}

static void a_stamp_that_its_operator_puts_back_is_followed(void **state)
{
    Waiter *waiter = *state;
    story_sync_secret(waiter->cluster, "a");
    story_install(waiter->cluster, "helm", "{}");
    story_restamp(waiter->cluster);
    upgrade(waiter, story_annotation(DOPPLER_STAMP, "null"), NULL);
    story_restamp(waiter->cluster);
    assert_int_equal(after(waiter, STABLE_FOR), GATE_OPEN);
    assert_contains(waiter->lines->str, "doppler changed a restart stamp");
}

#define GATE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        GATE_TEST(a_loss_of_readiness_starts_the_stable_time_again),
        GATE_TEST(an_intermittent_fault_fails_after_the_grace),
        GATE_TEST(a_slow_start_and_a_fault_that_passes_are_waited_for),
        GATE_TEST(an_older_revisions_finding_is_not_mentioned),
        GATE_TEST(the_same_fault_as_the_older_revisions_gets_its_own_grace),
        GATE_TEST(a_pod_that_is_ready_between_crashes_is_no_success),
        GATE_TEST(two_crashes_at_the_start_raise_no_alarm_and_cost_no_time),
        GATE_TEST(crashes_that_pass_do_not_fail_a_revision_that_had_completed),
        GATE_TEST(only_ignoring_their_own_finding_passes_pods_between_crashes),
        GATE_TEST(ready_pods_that_no_service_selects_are_no_success),
        GATE_TEST(a_selector_that_is_changed_to_match_nothing_fails),
        GATE_TEST(a_missing_named_port_fails),
        GATE_TEST(an_undeclared_port_number_is_only_mentioned),
        GATE_TEST(a_deletion_that_a_finalizer_holds_fails),
        GATE_TEST(a_crashing_revision_that_is_scaled_to_zero_fails),
        GATE_TEST(a_revision_that_was_scaled_to_zero_midway_fails_a_later_wait),
        GATE_TEST(a_revision_that_was_scaled_to_zero_after_its_rollout_passes_a_later_wait),
        GATE_TEST(a_ready_revision_that_is_autoscaled_to_zero_succeeds),
        GATE_TEST(a_workload_that_was_meant_to_be_at_zero_succeeds),
        GATE_TEST(a_restart_that_is_undone_fails),

        GATE_TEST(a_stamp_that_its_operator_puts_back_is_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
