/* Tests the findings that name why pods restart, go or stall, and similar harmless cases. */
#include "model/objects/event_class.h"
#include "tests/unit/support/story.h"

#define FIRST "web-r1-000"
#define ON_NODE "{'spec':{'template':{'spec':{'nodeName':'n1'}}}}"
#define ALONE "{'spec':{'replicas':1}}"
#define PULL_ERROR(message) "'state':{'waiting':{'reason':'ErrImagePull','message':'" message "'}}"

static void install(FakeCluster *cluster, const char *patch)
{
    story_install(cluster, "helm", patch);
    cluster_wait(cluster, DAY);
    cluster_open(cluster);
}

static void upgrade(FakeCluster *cluster, const char *patch, const char *container)
{
    install(cluster, patch);
    story_edit(cluster, "helm", story_image("2"));
    cluster_roll(cluster, container);
}

static void set_ready_count(FakeCluster *cluster, int count)
{
    cluster_patch(cluster, &resource_deployments, "web", "kube-controller-manager/status",
                  "{'status':{'readyReplicas':%d,'availableReplicas':%d}}", count, count);
}

/* Containers that exit */

/* The first pod is ready again, after its container had run for `ran` seconds. */
static void restart(FakeCluster *cluster, int count, gint64 ran, const char *reason)
{
    TextSpan now = fixture_time(cluster->now);
    cluster_patch(cluster, &resource_pods, cluster_pod(cluster), "kubelet/status",
                  "{'status':{'containerStatuses':[{'name':'app','ready':true,'restartCount':%d,'"
                  "state':{'running':{'startedAt':'%s'}},"
                  "'lastState':{'terminated':{'exitCode':137,'reason':'%s','startedAt':'%s','"
                  "finishedAt':'%s'}}}]}}",
                  count, now.text, reason, fixture_time(cluster->now - ran).text, now.text);
}

static void killed_for_memory_now_and_then(FakeCluster *cluster)
{
    install(cluster, "{'spec':{'template':{'spec':{'containers':[{'name':'app','image':'web:1','"
                     "resources':{'limits':{'memory':'64Mi'}}}]}}}}");
    restart(cluster, 9, (gint64)4 * MINUTE, "OOMKilled");
    cluster_wait(cluster, (gint64)5 * MINUTE);
}

static void killed_with_pod_spec(FakeCluster *cluster, const char *spec)
{
    install(cluster, "{}");
    cluster_patch(cluster, &resource_pods, cluster_pod(cluster), "", "{'spec':{%s}}", spec);
    restart(cluster, 9, (gint64)4 * MINUTE, "OOMKilled");
    cluster_wait(cluster, (gint64)5 * MINUTE);
}

#define LIMIT(size) "'resources':{'limits':{'memory':'" size "'}}"

static void killed_at_the_pods_limit(FakeCluster *cluster)
{
    killed_with_pod_spec(cluster, LIMIT("128Mi"));
}

static void killed_at_an_injected_limit(FakeCluster *cluster)
{
    killed_with_pod_spec(cluster, "'containers':[{'name':'proxy'," LIMIT(
                                      "1Gi") "},{'name':'app'," LIMIT("32Mi") "}]");
}

static void killed_without_a_limit(FakeCluster *cluster)
{
    killed_with_pod_spec(cluster,
                         "'containers':[{'name':'proxy'," LIMIT("1Gi") "},{'name':'app'}]");
}

static void unready_after_its_first_oom_kill(FakeCluster *cluster)
{
    upgrade(cluster, ALONE, UNREADY);
    story_linger(cluster);
    TextSpan now = fixture_time(cluster->now);
    cluster_patch(cluster, &resource_pods, cluster_pod(cluster), "kubelet/status",
                  "{'status':{'startTime':'%s','containerStatuses':[{'name':'app','restartCount':1,"
                  "'state':{'running':{'startedAt':'%s'}},"
                  "'lastState':{'terminated':{'exitCode':137,'reason':'OOMKilled'}}}]}}",
                  fixture_time(cluster->now - FIXTURE_GRACE - 7).text, now.text);
    cluster_wait(cluster, 10);
}

static void loop_is_over(FakeCluster *cluster)
{
    killed_for_memory_now_and_then(cluster);
    cluster_wait(cluster, (gint64)8 * MINUTE);
}

static void restarts_after_long_runs(FakeCluster *cluster)
{
    install(cluster, "{}");
    restart(cluster, 9, HOUR, "OOMKilled");
    cluster_wait(cluster, 5);
}

static void crashes_until_its_database_is_up(FakeCluster *cluster)
{
    upgrade(cluster, "{}", NULL);
    cluster_wait(cluster, FIXTURE_GRACE - 20);
    restart(cluster, 3, 10, "Error");
    cluster_wait(cluster, 25);
}

static void stays_up_once_its_database_is(FakeCluster *cluster)
{
    crashes_until_its_database_is_up(cluster);
    cluster_wait(cluster, 10);
}

/* Definite faults */

static void absent_image(FakeCluster *cluster)
{
    upgrade(cluster, "{}",
            PULL_ERROR("rpc error: code = NotFound desc = failed to pull and unpack image "
                       "\\\"r.test/web:2\\\": r.test/web:2: not found"));
}

static void slow_registry(FakeCluster *cluster)
{
    upgrade(cluster, "{}",
            PULL_ERROR("failed to pull image \\\"r.test/web:2\\\": dial tcp: i/o timeout"));
}

static void busy_runtime(FakeCluster *cluster)
{
    upgrade(cluster, "{}",
            "'state':{'waiting':{'reason':'CreateContainerError','message':'context deadline "
            "exceeded'}}");
}

/* Pods that do not start */

static void sandbox_error(FakeCluster *cluster)
{
    upgrade(cluster, ON_NODE, WAITING("ContainerCreating"));
    cluster_event(cluster, &resource_pods, cluster_pod(cluster), "FailedCreatePodSandBox",
                  "Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup "
                  "network: no free IP address");
}

static void no_address(FakeCluster *cluster)
{
    sandbox_error(cluster);
    story_linger(cluster);
}

static void address_on_second_try(FakeCluster *cluster)
{
    sandbox_error(cluster);
    cluster_wait(cluster, 20);
    cluster_set_pods(cluster, NULL);
    cluster_roll(cluster, NULL);
    story_linger(cluster);
}

static void init_starts(FakeCluster *cluster)
{
    upgrade(cluster, ALONE, WAITING("PodInitializing"));
    cluster_wait(cluster, MINUTE);
    cluster_patch(cluster, &resource_pods, cluster_pod(cluster), "kubelet/status",
                  "{'status':{'initContainerStatuses':[{'name':'await-db','state':{'running':{'"
                  "startedAt':'%s'}}}]}}",
                  fixture_time(cluster->now).text);
    cluster_wait(cluster, MINUTE);
}

static void init_runs_on(FakeCluster *cluster)
{
    init_starts(cluster);
    cluster_wait(cluster, MINUTE);
}

static void volume_held(FakeCluster *cluster)
{
    upgrade(cluster, ALONE, WAITING("ContainerCreating"));
    cluster_event(cluster, &resource_pods, cluster_pod(cluster), "FailedAttachVolume",
                  "Multi-Attach error for volume pvc-1 Volume is already used by pod(s) " FIRST);
    story_linger(cluster);
}

/* Pods that go */

static void begin_deletion(FakeCluster *cluster, const char *pod, const char *finalizers)
{
    cluster_patch(
        cluster, &resource_pods, pod, "kubectl",
        "{'metadata':{'deletionTimestamp':'%s','deletionGracePeriodSeconds':30,'finalizers':%s}}",
        fixture_time(cluster->now + 30).text, finalizers);
}

static void held_by_finalizer(FakeCluster *cluster)
{
    install(cluster, "{}");
    story_edit(cluster, "helm", story_image("2"));
    begin_deletion(cluster, FIRST, "['example.test/backup']");
    cluster_delete(cluster, &resource_pods, "web-r1-001");
    set_ready_count(cluster, 0);
    story_linger(cluster);
}

static void slow_to_stop_but_replaced(FakeCluster *cluster)
{
    install(cluster, "{'spec':{'replicas':3}}");
    story_edit(cluster, "kubectl/scale", "{'spec':{'replicas':2}}");
    begin_deletion(cluster, FIRST, "null");
    story_edit(cluster, "kube-controller-manager/status",
               "{'status':{'observedGeneration':9,'replicas':2,'updatedReplicas':2,'readyReplicas':"
               "2,'availableReplicas':2}}");
    story_linger(cluster);
}

static void report_eviction(FakeCluster *cluster, int number, const char *component,
                            const char *reason, const char *message)
{
    g_autofree char *name = g_strdup_printf("eviction-%d", number);
    TextSpan now = fixture_time(cluster->now);
    cluster_patch(
        cluster, &resource_events, name, component,
        "{'involvedObject':{'kind':'Pod','name':'web-r1-x%d','uid':'x%d'},'type':'Normal','reason':"
        "'%s','message':'%s','source':{'component':'%s'},'lastTimestamp':'%s'}",
        number, number, reason, message, component, now.text);
    cluster_wait(cluster, MINUTE);
}

static void evict(FakeCluster *cluster, int count)
{
    install(cluster, "{}");
    for (int i = 0; i < count; i++)
        report_eviction(cluster, i, "karpenter", "Evicted", "Evicted pod: Underutilized");
}

static void each_pod_moves_once(FakeCluster *cluster)
{
    evict(cluster, 2);
}

static void evicted_again_and_again(FakeCluster *cluster)
{
    evict(cluster, 5);
}

static void report_five(FakeCluster *cluster, const char *component, const char *reason,
                        const char *message)
{
    install(cluster, "{}");
    for (int i = 0; i < 5; i++)
        report_eviction(cluster, i, component, reason, message);
}

static void descheduled(FakeCluster *cluster)
{
    report_five(cluster, "descheduler", "PodLifeTime",
                "pod eviction from n1 node by sigs.k8s.io/descheduler");
}

static void descheduler_is_refused(FakeCluster *cluster)
{
    report_five(cluster, "descheduler", "EvictionFailed",
                "pod eviction from n1 node by sigs.k8s.io/descheduler failed: too many requests");
}

static void rejected_for_a_device(FakeCluster *cluster)
{
    report_five(cluster, "kubelet", "OutOfexample.test/gpu", "not enough");
}

static void rejected_for_a_new_reason(FakeCluster *cluster)
{
    report_five(cluster, "kubelet", "Novel", "Pod was rejected: not here");
}

static void over_its_storage_limit(FakeCluster *cluster)
{
    install(cluster, "{}");
    report_eviction(
        cluster, 0, "kubelet", "Evicted",
        "Pod ephemeral local storage usage exceeds the total limit of containers 50Mi. ");
}

static void storage_limit_raised(FakeCluster *cluster)
{
    over_its_storage_limit(cluster);
    story_edit(cluster, "helm", story_image("2"));
    cluster_roll(cluster, NULL);
}

static void put_node(FakeCluster *cluster, const char *ready)
{
    cluster_patch(cluster, &resource_nodes, "n1", "kubelet/status",
                  "{'metadata':{'namespace':null},'status':{'conditions':[{'type':'Ready','status':"
                  "'%s','lastTransitionTime':'%s'}]}}",
                  ready, fixture_time(cluster->now).text);
}

static void drained(FakeCluster *cluster)
{
    put_node(cluster, "True");
    install(cluster, ON_NODE);
    cluster_patch(cluster, &resource_nodes, "n1", "kubectl", "{'spec':{'unschedulable':true}}");
    cluster_wait(cluster, 1);
    cluster_patch(
        cluster, &resource_pods, FIRST, "",
        "{'metadata':{'deletionTimestamp':'%s'},'status':{'conditions':[{'type':'DisruptionTarget',"
        "'status':'True','reason':'EvictionByEvictionAPI','lastTransitionTime':'%s'}]}}",
        fixture_time(cluster->now).text, fixture_time(cluster->now).text);
    cluster_delete(cluster, &resource_pods, FIRST);
    cluster_wait(cluster, 5);
}

static void only_pod_deleted(FakeCluster *cluster)
{
    install(cluster, ALONE);
    cluster_wait(cluster, 5);
    cluster_delete(cluster, &resource_pods, FIRST);
    cluster_roll(cluster, WAITING("ContainerCreating"));
}

static void node_goes_silent(FakeCluster *cluster)
{
    put_node(cluster, "True");
    install(cluster, ON_NODE);
    put_node(cluster, "Unknown");
    cluster_patch(
        cluster, &resource_pods, FIRST, "kube-controller-manager/status",
        "{'status':{'conditions':[{'type':'Ready','status':'False','lastTransitionTime':'%s'}]}}",
        fixture_time(cluster->now).text);
    set_ready_count(cluster, 1);
}

static void node_stays_silent(FakeCluster *cluster)
{
    node_goes_silent(cluster);
    story_linger(cluster);
}

static void node_comes_back(FakeCluster *cluster)
{
    node_goes_silent(cluster);
    cluster_wait(cluster, 20);
    put_node(cluster, "True");
    cluster_set_pods(cluster, NULL);
    story_linger(cluster);
}

static void set_containers(FakeCluster *cluster, const char *pod, const char *one,
                           const char *other)
{
    cluster_patch(
        cluster, &resource_pods, pod, "kubelet/status",
        "{'status':{'containerStatuses':[{'name':'%s','ready':true},{'name':'%s','ready':true}]}}",
        one, other);
}

static void one_pod_has_a_proxy(FakeCluster *cluster)
{
    install(cluster, "{}");
    set_containers(cluster, FIRST, "app", "proxy");
}

static void every_pod_has_a_proxy(FakeCluster *cluster)
{
    story_install(cluster, "helm", "{}");
    set_containers(cluster, FIRST, "app", "proxy");
    set_containers(cluster, "web-r1-001", "proxy", "app");
    cluster_open(cluster);
}

static const Story stories[] = {
    {"an old pod that is ready between OOM kills is a finding", killed_for_memory_now_and_then,
     "oom-killed", NULL, "degraded", "", "at its limit of 64Mi"},
    {"a limit for the whole pod is named", killed_at_the_pods_limit, "oom-killed",
     .says = "at its pod's limit of 128Mi"},
    {"a limit that only the pod has is named", killed_at_an_injected_limit, "oom-killed",
     .says = "at its limit of 32Mi"},
    {"another container's limit is not", killed_without_a_limit, "oom-killed",
     .says = "it has no memory limit"},
    {"a first OOM kill explains an unready pod", unready_after_its_first_oom_kill, "oom-killed",
     NULL, "stuck"},
    {"a loop is over after three of its runs", loop_is_over, "", NULL, "healthy", "",
     "cleared: out of memory"},
    {"harmless: restarts after long runs", restarts_after_long_runs, "", NULL, "healthy"},
    {"harmless: crashes at the start that stop within the grace", crashes_until_its_database_is_up,
     "", NULL, "rolling"},
    {"harmless: they are over after three of their runs", stays_up_once_its_database_is, "", NULL,
     "healthy"},
    {"an absent image skips the grace, and the cause leads", absent_image, "image-pull", NULL,
     "stuck", "helm", "their image: r.test/web:2: not found"},
    {"harmless: a registry that is slow for a moment", slow_registry, "", NULL, "rolling"},
    {"harmless: a runtime that is busy for a moment", busy_runtime, "", NULL, "rolling"},
    {"a sandbox error is quoted from its Event", no_address, "sandbox-failed", NULL, "stuck",
     "helm", "or sandbox: no free IP address"},
    {"harmless: a sandbox on the second try", address_on_second_try, "", NULL, "healthy"},
    {"an init container that runs on is named", init_runs_on, "init-stuck", NULL, "stuck", "helm",
     "-c await-db"},
    {"harmless: an init container's grace counts from its start", init_starts, "", NULL, "rolling"},
    {"a held volume names the old pod and the way out", volume_held, "volume-stuck", NULL, "stuck",
     "helm", "The old pod " FIRST " keeps the volume"},
    {"Recreate stalls on a pod that a finalizer holds", held_by_finalizer, "outage pod-stalled",
     NULL, "down", "", "finalizer example.test/backup", .leads = "outage", .explains = "outage: "},
    {"harmless: a slow stop that holds nothing up", slow_to_stop_but_replaced, "", NULL, "healthy"},
    {"harmless: each pod is evicted once", each_pod_moves_once, "", NULL, "healthy", "",
     "pod karpenter seen: pod web-r1-x1 was evicted: Evicted pod: Underutilized",
     "pod karpenter rebuilt: pod web-r1-x1 was evicted"},
    {"repeated evictions name the evictor", evicted_again_and_again, "eviction-loop", NULL,
     "healthy", "", "karpenter has evicted 5 pods"},
    {"the descheduler's evictions count", descheduled, "eviction-loop"},
    {"harmless: evictions that were refused", descheduler_is_refused, ""},
    {"a kubelet lacks any resource", rejected_for_a_device, "eviction-loop"},
    {"a kubelet rejects for any reason", rejected_for_a_new_reason, "eviction-loop"},
    {"one eviction for the pod's own limit is a finding", over_its_storage_limit, "eviction-loop",
     NULL, "healthy", "", "Raise the ephemeral-storage limit"},
    {"a new revision clears an eviction for the pod's own limit", storage_limit_raised, "", NULL,
     "healthy"},
    {"harmless: a drain is credited to whoever cordoned the node", drained, "", NULL, "healthy", "",
     "pod kubectl likely: pod " FIRST " on n1 was evicted from a cordoned node"},
    {"a silent node is named, and no probe is blamed", node_stays_silent, "node-lost", NULL,
     "degraded", "", "Node n1 is not ready, which takes out 1 pod"},
    {"harmless: a node that is back within the grace", node_comes_back, "", NULL, "healthy"},
    {"a pod without its twin's sidecar is named", one_pod_has_a_proxy, "sidecar-missing", NULL,
     "healthy", "", "1 pod of revision 1 lacks container proxy"},
    {"harmless: the same containers in another order", every_pod_has_a_proxy, "", NULL, "healthy"},
};

static void the_loss_of_the_only_pod_is_an_outage_at_once(G_GNUC_UNUSED void **state)
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    only_pod_deleted(cluster);
    g_autoptr(Fixture) live = cluster_view_live(cluster);
    fixture_finding(fixture_workload(live, "web"), FINDING_OUTAGE);
}

static void a_nodes_heartbeat_wakes_no_workload(G_GNUC_UNUSED void **state)
{
    g_autoptr(FakeCluster) cluster = cluster_new();
    node_stays_silent(cluster);
    g_autoptr(Fixture) live = cluster_view_live(cluster);
    guint64 version = fixture_workload(live, "web")->version;
    cluster_patch(cluster, &resource_nodes, "n1", "kubelet/status", "{'status':{'images':[]}}");
    fixture_observe(live, OBSERVED_CHANGE, &resource_nodes,
                    cluster_get(cluster, &resource_nodes, "n1"));
    fixture_reconcile(live);
    assert_int_equal(fixture_workload(live, "web")->version, version);
}

static void only_a_registry_that_fails_itself_is_a_cause(G_GNUC_UNUSED void **state)
{
    g_autofree char *down = message_failing_registry(
        "Failed to pull image \"r.test:5000/a/web:2\": dial tcp: i/o timeout");
    g_autofree char *hub =
        message_failing_registry("Failed to pull image \"team/web:2\": 429 Too Many Requests");
    assert_string_equal(down, "r.test:5000");
    assert_null(message_failing_registry("Failed to pull image \"r.test/wbe:2\": 403 Forbidden"));
    assert_string_equal(hub, "docker.io");
    assert_null(
        message_failing_registry("Failed to pull image \"r.test/web:2\": r.test/web:2: not found"));
    assert_null(
        message_failing_registry("Failed to pull image \"wbe\": repository does not exist or "
                                 "may require authorization: authorization failed"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_loss_of_the_only_pod_is_an_outage_at_once),
        cmocka_unit_test(a_nodes_heartbeat_wakes_no_workload),
        cmocka_unit_test(only_a_registry_that_fails_itself_is_a_cause),
    };
    return stories_run("causes", stories, G_N_ELEMENTS(stories)) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
