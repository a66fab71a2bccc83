/* The preview of several steps, the choice of a group's members, and waiting for a restart. */
#include "app/action/restarts.h"
#include "model/objects/job.h"
#include "model/plans/group.h"
#include "model/plans/plan.h"
#include "tests/unit/support/story.h"

/* Steps w1, w2 and so on, which are ready to be rolled back. */
static Plan *plan_of(guint count)
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    story_install(cluster, "helm", "{}");
    g_autoptr(Fixture) fixture = cluster_view_late(cluster);
    Plan *plan = plan_new(&(ActionRequest){ACTION_ROLLBACK}, NULL);
    for (guint i = 0; i < count; i++)
        plan_add(plan, fixture_workload(fixture, "web"), 0);
    plan_outline(plan, NULL, "prod");
    EACH (Step, step, plan->steps) {
        g_free(step->label);
        step->label = g_strdup_printf("w%u", step->number);
        step->state = STEP_READY;
    }
    return plan;
}

static Preview *preview_at(const Plan *plan, guint index)
{
    return ((Step *)plan->steps->pdata[index])->preview;
}

static void a_shared_warning_is_given_once(G_GNUC_UNUSED void **state)
{
    g_autoptr(Plan) plan = plan_of(60);
    for (guint i = 0; i < 60; i++) {
        g_ptr_array_add(preview_at(plan, i)->warnings, g_strdup("Helm owns it."));
        if (i >= 50)
            g_ptr_array_add(preview_at(plan, i)->warnings, g_strdup("Late."));
    }
    plan_summarize(plan);
    const Preview *summary = plan->summary;
    assert_string_equal(summary->title, "Roll back 60 workloads");
    assert_string_equal(summary->name, "60-workloads");
    assert_null(summary->refusal);
    assert_int_equal(summary->warnings->len, 2);
    assert_string_equal(summary->warnings->pdata[0], "Each: Helm owns it.");
    assert_string_equal(summary->warnings->pdata[1],
                        "w51, w52, w53, w54, w55, w56 and 4 more: Late.");
}

static void force_is_offered_only_if_it_lifts_every_refusal(G_GNUC_UNUSED void **state)
{
    g_autoptr(Plan) plan = plan_of(3);
    const Preview *summary = plan->summary;
    preview_refuse_unless_forced(preview_at(plan, 0), false, "Its Secret is gone.");
    plan_summarize(plan);
    assert_contains(summary->refusal, "1 of the 3 is refused. w1: Its Secret is gone.");
    assert_true(summary->forceable);

    preview_refuse(preview_at(plan, 2), "It is paused.");
    plan_summarize(plan);
    assert_contains(summary->refusal, "w3: It is paused.");
    assert_false(summary->forceable);
}

static void force_lifts_only_a_forceable_refusal_of_the_group(G_GNUC_UNUSED void **state)
{
    g_autoptr(Plan) plan = plan_of(2);
    const Preview *summary = plan->summary;
    plan->request.force = true;
    plan_refuse(plan, true, "Not certain.");
    plan_summarize(plan);
    assert_null(summary->refusal);
    assert_string_equal(summary->warnings->pdata[0], "Not certain.");

    plan_refuse(plan, false, "No.");
    plan_refuse(plan, true, "Nor certain.");
    plan_summarize(plan);
    assert_string_equal(summary->refusal, "Not certain. No. Nor certain.");
    assert_false(summary->forceable);
}

static void the_account_tells_written_from_unknown_and_unwritten(G_GNUC_UNUSED void **state)
{
    static const StepState states[] = {STEP_AVAILABLE, STEP_UNAVAILABLE, STEP_UNKNOWN,
                                       STEP_CHANGED,   STEP_FAILED,      STEP_SKIPPED};
    g_autoptr(Plan) plan = plan_of(G_N_ELEMENTS(states));
    EACH (Step, step, plan->steps)
        step->state = states[step_index];
    plan_conclude(plan, "Stopped.");
    assert_string_equal(
        plan->message,
        "Stopped. Written: w1 and w2. May or may not be written: w3. Not written: w4, w5 and w6.");
}

static Plan *plan_for(const Fixture *fixture, const Resource *type)
{
    g_autoptr(GPtrArray) workloads = model_workloads(fixture->model);
    if (type == &resource_secrets)
        return group_plan_new(&(ObjectRef){type, "shop", "creds"}, NULL, workloads,
                              &(ActionRequest){ACTION_REDEPLOY});
    const Release *release = workload_release(fixture_workload(fixture, "web"));
    assert_non_null(release);
    return group_plan_new(&(ObjectRef){type, "shop", release->ref.name}, release, workloads,
                          &(ActionRequest){ACTION_ROLLBACK});
}

/* `revision` is -1 if web must be no step, and `refusal` NULL if there must be none. */
static void assert_plan(const FakeCluster *cluster, const Resource *type, int revision,
                        const char *refusal)
{
    for (int late = 0; late < 2; late++) {
        g_autoptr(Fixture) fixture = late ? cluster_view_late(cluster) : cluster_view_live(cluster);
        g_autoptr(Plan) plan = plan_for(fixture, type);
        const Step *target = each_at(plan->steps, 0);
        assert_int_equal(target ? target->request.revision : -1, revision);
        assert_contains(plan->refusal ? plan->refusal : "none", refusal ? refusal : "none");
    }
}

static void only_a_stale_reader_is_restarted(G_GNUC_UNUSED void **state)
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    cluster_patch(cluster, &resource_secrets, "creds", "kubectl", "{'data':{'KEY':'YQ=='}}");
    story_install(cluster, "helm", "{}");
    cluster_open(cluster);
    cluster_wait(cluster, 20);
    assert_plan(cluster, &resource_secrets, -1, "No reader needs a restart");

    cluster_patch(cluster, &resource_secrets, "creds", "kubectl", "{'data':{'KEY':'Yg=='}}");
    story_linger(cluster);
    assert_plan(cluster, &resource_secrets, 0, NULL);

    cluster_delete(cluster, &resource_secrets, "creds");
    assert_plan(cluster, &resource_secrets, -1, "does not exist");
}

static void a_stuck_reader_is_left_out(G_GNUC_UNUSED void **state)
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    story_install(cluster, "helm", "{}");
    cluster_open(cluster);
    cluster_wait(cluster, 60);
    story_edit(cluster, "helm", story_image("2"));
    cluster_roll(cluster, WAITING("CrashLoopBackOff"));
    story_linger(cluster);
    cluster_patch(cluster, &resource_secrets, "creds", "kubectl", "{'data':{'PASSWORD':'Yg=='}}");
    story_linger(cluster);
    assert_plan(cluster, &resource_secrets, -1, "No stale reader is in a state");
    g_autoptr(Fixture) fixture = cluster_view_late(cluster);
    g_autoptr(Plan) plan = plan_for(fixture, &resource_secrets);
    assert_contains((char *)plan->notes->pdata[0], "already fails: web.");
}

static void put_hook(FakeCluster *cluster, const char *name, const char *release)
{
    cluster_patch(cluster, &resource_jobs, name, "helm",
                  "{'metadata':{'annotations':{'helm.sh/hook':'pre-upgrade','meta.helm.sh/"
                  "release-name':'%s'}},"
                  "'spec':{'template':{'spec':{'containers':[{'name':'m','image':'m:1'}]}}}}",
                  release);
}

static void put_configmap(FakeCluster *cluster, const char *name, const char *release,
                          const char *value)
{
    cluster_patch(
        cluster, &resource_configmaps, name, "helm",
        "{'metadata':{'annotations':{'meta.helm.sh/release-name':'%s'}},'data':{'mode':'%s'}}",
        release, value);
}

static void deploy(FakeCluster *cluster, int number, const char *tag, const char *container)
{
    cluster_wait(cluster, 60);
    story_release(cluster, number, "deployed");
    story_edit(cluster, "helm", story_image(tag));
    cluster_roll(cluster, container);
    story_release(cluster, number - 1, "superseded");
    story_linger(cluster);
}

static void a_release_skips_bad_versions_and_goes_back_only_once(G_GNUC_UNUSED void **state)
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    story_release(cluster, 1, "deployed");
    story_install(cluster, "helm",
                  "{'metadata':{'annotations':{'meta.helm.sh/release-name':'shop',"
                  "'meta.helm.sh/release-namespace':'shop'},'labels':{'app.kubernetes.io/"
                  "managed-by':'Helm'}}}");
    put_configmap(cluster, "flags", "shop", "old");
    put_configmap(cluster, "steady", "shop", "old");
    cluster_open(cluster);
    assert_plan(cluster, &resource_releases, -1, "No earlier version");

    deploy(cluster, 2, "2", NULL);
    deploy(cluster, 3, "3", WAITING("CrashLoopBackOff"));
    deploy(cluster, 4, "4", WAITING("CrashLoopBackOff"));
    assert_plan(cluster, &resource_releases, 2, NULL);

    put_configmap(cluster, "flags", "shop", "new");
    put_configmap(cluster, "theme", "blog", "new");
    put_hook(cluster, "migrate", "shop");
    put_hook(cluster, "reindex", "blog");
    g_autoptr(Fixture) fixture = cluster_view_late(cluster);
    g_autoptr(Plan) plan = plan_for(fixture, &resource_releases);
    assert_int_equal(plan->notes->len, 3);
    assert_contains((char *)plan->notes->pdata[0], "Hook job/migrate (pre-upgrade)");
    assert_string_equal(plan->notes->pdata[1],
                        "Changed since v2, and not restored: ConfigMap flags.");

    story_edit(cluster, "rollscope", story_image("2"));
    cluster_roll(cluster, NULL);
    story_linger(cluster);
    assert_plan(cluster, &resource_releases, -1, "pod template from a version after v2");
}

static RestartState wait_after(RestartWait *wait, const Workload *workload, StepWrite write,
                               Time now, gint64 seconds)
{
    return restart_wait_evaluate(wait, workload, write, now + seconds, seconds * G_USEC_PER_SEC);
}

static void old_pods_never_count_as_available(G_GNUC_UNUSED void **state)
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    story_install(cluster, "helm", "{}");
    cluster_wait(cluster, 60);
    g_autoptr(Fixture) fixture = cluster_view_late(cluster);
    const Workload *web = fixture_workload(fixture, "web");
    Time now = fixture->now;
    gint64 generation = web->edited->object->generation;

    /* The first write has not reached the model. The second has, and changes no template. */
    const StepWrite writes[] = {{web->uid, generation + 1, now}, {web->uid, generation, now}};
    for (gsize i = 0; i < G_N_ELEMENTS(writes); i++) {
        g_autoptr(RestartWait) wait = restart_wait_new(web, (RestartLimits){30, 120}, 0);
        assert_int_equal(wait_after(wait, web, writes[i], now, 0), RESTART_PENDING);
        assert_int_equal(wait_after(wait, web, writes[i], now, 119), RESTART_PENDING);
        assert_int_equal(wait_after(wait, web, writes[i], now, 120), RESTART_FAILED);
        assert_contains(restart_wait_text(wait), i ? "2 pods not yet restarted" : "after 2m");
    }
}

static void a_workload_out_of_sight_is_not_available(G_GNUC_UNUSED void **state)
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    story_install(cluster, "helm", "{}");
    g_autoptr(Fixture) fixture = cluster_view_late(cluster);
    const Workload *web = fixture_workload(fixture, "web");
    StepWrite write = {web->uid, web->edited->object->generation, 1};
    g_autoptr(RestartWait) wait = restart_wait_new(web, (RestartLimits){30, 600}, 0);
    assert_int_equal(wait_after(wait, web, write, fixture->now, 0), RESTART_PENDING);
    assert_int_equal(wait_after(wait, web, write, fixture->now, 5), RESTART_AVAILABLE);

    fixture_set_state(fixture, &resource_pods, SOURCE_STALE);
    fixture_reconcile(fixture);
    assert_int_equal(wait_after(wait, web, write, fixture->now, 30), RESTART_PENDING);
    assert_int_equal(wait_after(wait, web, write, fixture->now, 61), RESTART_OUT_OF_SIGHT);
    assert_int_equal(wait_after(wait, NULL, write, fixture->now, 62), RESTART_FAILED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shared_warning_is_given_once),
        cmocka_unit_test(force_is_offered_only_if_it_lifts_every_refusal),
        cmocka_unit_test(force_lifts_only_a_forceable_refusal_of_the_group),
        cmocka_unit_test(the_account_tells_written_from_unknown_and_unwritten),
        cmocka_unit_test(only_a_stale_reader_is_restarted),
        cmocka_unit_test(a_stuck_reader_is_left_out),
        cmocka_unit_test(a_release_skips_bad_versions_and_goes_back_only_once),
        cmocka_unit_test(old_pods_never_count_as_available),
        cmocka_unit_test(a_workload_out_of_sight_is_not_available),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
