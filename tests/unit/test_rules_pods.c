/* Findings about pods and rollouts that do not get there, each beside the nearest harmless thing.
 */
#include "tests/unit/support/story.h"

#define EXITED(code, reason)                                                                       \
    WAITING("CrashLoopBackOff")                                                                    \
    ",'restartCount':1,'lastState':{'terminated':{'exitCode':" code ",'reason':'" reason "'}}"

static void upgrade(World *world, const char *patch, const char *container)
{
    story_install(world, "helm", patch);
    world_open(world);
    story_edit(world, "helm", story_image("2"));
    world_roll(world, container);
}

static void upgrade_and_linger(World *world, const char *container)
{
    upgrade(world, "{}", container);
    story_linger(world);
}

static void missing_image(World *world)
{
    upgrade_and_linger(world, WAITING("ImagePullBackOff"));
}

static void hundred_pods(World *world)
{
    story_install(world, "helm", "{}");
    story_edit(world, "helm",
               "{'spec':{'replicas':100,'template':{'spec':{'nodeName':'node-7'}}}}");
    world_roll(world, EXITED("3", "Error"));
    world_open(world);
}

static void out_of_memory(World *world)
{
    upgrade_and_linger(world, EXITED("137", "OOMKilled"));
}

static void absent_key(World *world)
{
    upgrade_and_linger(world, CONFIG_ERROR("couldn\\u0027t find key TOKEN in Secret shop/creds"));
}

static void pull_that_recovers(World *world)
{
    upgrade(world, "{}", WAITING("ErrImagePull"));
    world_wait(world, 30);
    world_set_pods(world, NULL);
    world_roll(world, NULL);
    story_linger(world);
}

static void failing_probe(World *world)
{
    upgrade(world, "{}", UNREADY);
    world_event(world, &resource_pods, world_pod(world), "Unhealthy",
                "Readiness probe failed: 503");
    story_linger(world);
}

static void slow_start(World *world)
{
    story_install(
        world, "helm",
        "{'spec':{'replicas':0,'template':{'spec':{'containers':[{'name':'app','image':'web:1',"
        "'startupProbe':{'periodSeconds':10,'failureThreshold':30}}]}}}}");
    world_open(world);
    story_edit(world, "kubectl/scale", "{'spec':{'replicas':2}}");
    world_roll(world, UNREADY);
    world_wait(world, (gint64)4 * MINUTE);
}

static void flap(World *world)
{
    upgrade(world, "{}", NULL);
    world_wait(world, 40);
    world_set_pods(world, UNREADY);
    story_linger(world);
}

static void old_pods_break(World *world)
{
    story_install(world, "helm", "{}");
    world_wait(world, DAY);
    world_open(world);
    world_set_pods(world, UNREADY);
    story_linger(world);
}

/* One of two pods, both a day old, has just crashed after running for `ran` seconds. */
static void crash_old_pod(World *world, gint64 ran)
{
    story_install(world, "helm", "{}");
    TextSpan taken = fixture_time(world->now - 2);
    world_wait(world, DAY);
    world_open(world);
    TextSpan now = fixture_time(world->now);
    world_patch(world, &resource_pods, world_pod(world), "kubelet/status",
                "{'status':{'startTime':'%s','conditions':[{'type':'Ready','status':'False',"
                "'lastTransitionTime':'%s'}],'containerStatuses':[{'name':'app','restartCount':3,"
                "'state':{'terminated':{'exitCode':137,'startedAt':'%s','finishedAt':'%s'}}}]}}",
                taken.text, now.text, fixture_time(world->now - ran).text, now.text);
    story_edit(world, "kube-controller-manager/status",
               "{'status':{'readyReplicas':1,'availableReplicas':1}}");
    world_wait(world, 10);
}

static void lone_crash(World *world)
{
    crash_old_pod(world, HOUR);
}

static void killed_by_its_probe(World *world)
{
    crash_old_pod(world, 30);
    world_event(world, &resource_pods, world_pod(world), "Unhealthy", "Liveness probe failed: 500");
}

static void only_pod_crashes(World *world)
{
    crash_old_pod(world, 30);
    world_delete(world, &resource_pods, "web-r1-001");
    story_edit(world, "kube-controller-manager/status",
               "{'status':{'readyReplicas':0,'availableReplicas':0}}");
}

static void broken_from_the_start(World *world)
{
    story_install(world, "helm", "{'spec':{'replicas':0}}");
    world_open(world);
    story_edit(world, "kubectl/scale", "{'spec':{'replicas':2}}");
    world_roll(world, WAITING("ImagePullBackOff"));
    story_linger(world);
}

static void mount_failure(World *world, const char *message)
{
    upgrade(world, "{}", WAITING("ContainerCreating"));
    world_event(world, &resource_pods, world_pod(world), "FailedMount", message);
    story_linger(world);
}

static void volume_stuck(World *world)
{
    mount_failure(world, "Unable to attach or mount volumes: timed out");
}

static void mounted_secret_missing(World *world)
{
    mount_failure(world, "MountVolume.SetUp failed for volume \"tls\" : secret \"tls\" not found");
}

static void pod_status(World *world, const char *status)
{
    upgrade(world, "{'spec':{'replicas':1}}", WAITING("ContainerCreating"));
    world_patch(world, &resource_pods, world_pod(world), "kubelet/status", "{'status':%s}", status);
    story_linger(world);
}

static void no_node(World *world)
{
    pod_status(world,
               "{'containerStatuses':null,'conditions':[{'type':'PodScheduled','status':'False',"
               "'message':'1 node(s) had untolerated taint {gpu: true}'}]}");
}

static void no_claim(World *world)
{
    pod_status(world,
               "{'containerStatuses':null,'conditions':[{'type':'PodScheduled','status':'False',"
               "'message':'persistentvolumeclaim data not found'}]}");
}

static void volume_in_another_zone(World *world)
{
    pod_status(
        world,
        "{'containerStatuses':null,'conditions':[{'type':'PodScheduled','status':'False',"
        "'message':'1 node(s) didn\\u0027t match PersistentVolume\\u0027s node affinity'}]}");
}

static void scheduling_gate(World *world)
{
    pod_status(world,
               "{'containerStatuses':null,'conditions':[{'type':'PodScheduled','status':'False',"
               "'reason':'SchedulingGated'}]}");
}

static void image_runs_as_root(World *world)
{
    upgrade_and_linger(world,
                       CONFIG_ERROR("container has runAsNonRoot and image will run as root"));
}

static void gate(World *world)
{
    pod_status(
        world,
        "{'containerStatuses':[{'name':'app','ready':true}],"
        "'conditions':[{'type':'Ready','status':'False','reason':'ReadinessGatesNotReady'}]}");
}

static void refuse(World *world, const char *message)
{
    story_install(world, "helm", "{}");
    world_open(world);
    world_patch(world, &resource_replicasets, world_replicaset(world),
                "kube-controller-manager/status",
                "{'status':{'conditions':[{'type':'ReplicaFailure','reason':'FailedCreate','"
                "message':'%s','lastTransitionTime':'%s'}]}}",
                message, fixture_time(world->now).text);
    story_linger(world);
}

static void quota_full(World *world)
{
    refuse(world, "pods \"web-1\" is forbidden: exceeded quota: tight, requested: pods=1");
}

static void quota_wants_limits(World *world)
{
    refuse(world,
           "pods \"web-1\" is forbidden: failed quota: tight: must specify limits.cpu for: app");
}

static void webhook_down(World *world)
{
    refuse(world,
           "Internal error occurred: failed calling webhook \"gate.test\": connection refused");
}

static void webhook_refuses(World *world)
{
    refuse(world, "admission webhook \"gate.test\" denied the request: must specify an owner");
}

static void deadline(World *world)
{
    upgrade(world, "{}", WAITING("ContainerCreating"));
    world_wait(world, 601);
    world_patch(world, &resource_deployments, "web", "kube-controller-manager/status",
                "{'status':{'conditions':[{'type':'Progressing','reason':'ProgressDeadlineExceeded'"
                ",'lastUpdateTime':'%s'}]}}",
                fixture_time(world->now).text);
    world_wait(world, 10);
}

static void undone_after_deadline(World *world)
{
    deadline(world);
    story_edit(world, "kubectl", story_image("1"));
    world_roll(world, NULL);
}

static void stuck_from_zero(World *world)
{
    story_install(world, "helm", "{'spec':{'replicas':0}}");
    world_open(world);
    story_edit(world, "kubectl/scale", "{'spec':{'replicas':2}}");
    world_roll(world, WAITING("ContainerCreating"));
    world_wait(world, 610);
}

static void scaled_to_zero(World *world)
{
    story_install(world, "helm", "{}");
    world_open(world);
    story_edit(world, "keda/scale", "{'spec':{'replicas':0}}");
    world_roll(world, NULL);
    story_linger(world);
}

static void relabel(World *world, const char *selector, const char *container)
{
    world_patch(world, &resource_services, "front", "helm", "{'spec':{'selector':%s}}", selector);
    story_install(world, "helm", "{'spec':{'template':{'metadata':{'labels':{'tier':'front'}}}}}");
    world_open(world);
    story_edit(world, "helm", "{'spec':{'template':{'metadata':{'labels':{'tier':null}}}}}");
    world_roll(world, container);
}

static void lost_label(World *world)
{
    relabel(world, "{'app':'web','tier':'front'}", NULL);
}

static void lost_unused_label(World *world)
{
    relabel(world, "{'app':'web'}", NULL);
}

static void selector_follows(World *world)
{
    relabel(world, "{'app':'web','tier':'front'}", UNREADY);
    world_patch(world, &resource_services, "front", "helm", "{'spec':{'selector':{'tier':null}}}");
    world_set_pods(world, NULL);
    world_roll(world, NULL);
    story_linger(world);
}

static void service_labelled(World *world)
{
    lost_label(world);
    story_linger(world);
    world_patch(world, &resource_services, "front", "helm", "{'metadata':{'labels':{'v':'2'}}}");
}

static void held_back(World *world)
{
    upgrade(world, "{'spec':{'minReadySeconds':300}}", NULL);
    story_edit(world, "kube-controller-manager/status", "{'status':{'availableReplicas':0}}");
    world_wait(world, 200);
}

static void two_builds(World *world)
{
    upgrade(world, "{}", NULL);
    world_set_pods(world, NULL);
    const char *const pods[] = {"web-r2-000", "web-r2-001"};
    for (guint i = 0; i < G_N_ELEMENTS(pods); i++)
        world_patch(world, &resource_pods, pods[i], "kubelet/status",
                    "{'status':{'containerStatuses':[{'name':'app','ready':true,'imageID':'web@"
                    "sha256:%u'}]}}",
                    i);
}

static void paused(World *world)
{
    story_install(world, "helm", "{}");
    world_open(world);
    story_edit(world, "kubectl-rollout", "{'spec':{'paused':true}}");
    world_roll(world, NULL);
}

static void change_behind_pause(World *world)
{
    paused(world);
    story_edit(world, "helm", story_image("2"));
    world_roll(world, NULL);
}

static void resumed(World *world)
{
    change_behind_pause(world);
    world_wait(world, HOUR);
    story_edit(world, "kubectl-rollout", "{'spec':{'paused':null}}");
    world_roll(world, NULL);
}

static void runaway(World *world)
{
    story_install(world, "helm", "{}");
    world_open(world);
    story_edit(world, "helm", story_image("2"));
    g_autofree char *uid =
        g_strdup(lookup_text(world_get(world, &resource_deployments, "web"), "metadata.uid"));
    for (int number = 2; number < 60; number++) {
        g_autofree char *name = g_strdup_printf("web-r%d", number);
        world_patch(world, &resource_replicasets, name, "kube-controller-manager",
                    "{'metadata':{'annotations':{'deployment.kubernetes.io/"
                    "revision':'%d'},'ownerReferences':[{'uid':'%s','controller':true}]},"
                    "'spec':{'template':{'metadata':{'labels':{'app':'web'}},'spec':{'containers':["
                    "{'name':'app','image':'mirror.test/web:2',"
                    "'envFrom':[{'secretRef':{'name':'creds'}}]}]}}}}",
                    number, uid);
        world_patch(world, &resource_deployments, "web", "kube-controller-manager/status",
                    "{'metadata':{'annotations':{'deployment.kubernetes.io/"
                    "revision':'%d'}},'status':{'collisionCount':%d,'updatedReplicas':0}}",
                    number, number - 2);
        world_wait(world, number % 2);
    }
}

static const Story stories[] = {
    {"missing image", missing_image, "image-pull", NULL, "stuck", "helm",
     "2 pods of revision 2 cannot pull their image: it says"},
    {"a hundred pods, one finding", hundred_pods, "crash-loop", NULL, "stuck", "",
     "100 pods of revision 2 keep crashing, all on node node-7"},
    {"out of memory", out_of_memory, "oom-killed", NULL, "stuck", "helm",
     "logs web-r2-000 -c app --previous"},
    {"absent key", absent_key, "config-missing", NULL, "stuck", "helm"},
    {"harmless: a pull that recovers", pull_that_recovers, "", NULL, "healthy", "helm"},
    {"failing probe", failing_probe, "probe-failing", NULL, "stuck", "helm",
     "fail their probe: Readiness probe failed: 503"},
    {"harmless: a slow start", slow_start, "", NULL, "rolling", ""},
    {"flap", flap, "outage readiness-flap", NULL, "down", "helm", "minReadySeconds"},
    {"old pods break", old_pods_break, "outage probe-failing", NULL, "down", ""},
    {"harmless: an old pod crashes once", lone_crash, "", NULL, "degraded"},
    {"killed by its probe", killed_by_its_probe, "crash-loop", NULL, "degraded", "",
     "code 137; Liveness probe failed: 500"},
    {"an old pod's crash passes no deadline", only_pod_crashes, "crash-loop outage", NULL, "down"},
    {"nothing to go back to", broken_from_the_start, "image-pull outage", NULL, "down", "",
     "timeline deployment/web`.\n"},
    {"volume stuck", volume_stuck, "volume-stuck", NULL, "stuck", "helm", "timed out"},
    {"mounted Secret missing", mounted_secret_missing, "config-missing", NULL, "stuck", "helm"},
    {"no node", no_node, "unschedulable", NULL, "stuck", "helm", "untolerated taint {gpu: true}"},
    {"no claim", no_claim, "unschedulable volume-stuck", NULL, "stuck", "helm",
     "to run on: persistentvolumeclaim data not found\nCheck that the claim"},
    {"a volume in another zone", volume_in_another_zone, "unschedulable volume-stuck", NULL,
     "stuck"},
    {"a scheduling gate is no lack of room", scheduling_gate, "unschedulable", NULL, "stuck",
     "helm", "waits on a scheduling gate\nCheck the controller"},
    {"runAsNonRoot is no missing Secret", image_runs_as_root, "start-failed", NULL, "stuck", "helm",
     "runAsNonRoot"},
    {"readiness gate", gate, "readiness-gate", NULL, "stuck", "helm"},
    {"quota full", quota_full, "create-refused", NULL, "healthy", "", "the quota is full"},
    {"quota wants limits", quota_wants_limits, "create-refused", NULL, "healthy", "",
     "demands requests or limits"},
    {"webhook down", webhook_down, "create-refused", NULL, "healthy", "", "webhook is down"},
    {"webhook refuses", webhook_refuses, "create-refused", NULL, "healthy", "", "webhook refuses"},
    {"deadline", deadline, "deadline-exceeded", NULL, "stuck", "helm"},
    {"stale deadline after an undo", undone_after_deadline, "", NULL, "healthy", "helm kubectl"},
    {"no deadline after a scale from zero", stuck_from_zero, "deadline-exceeded outage", NULL,
     "down", "", "does not run after a scale-up"},
    {"harmless: scaled to zero", scaled_to_zero, "", NULL, "idle", "", "scale keda seen"},
    {"harmless: the selector follows", selector_follows, "", NULL, "healthy"},
    {"a label on the Service cures nothing", service_labelled, "no-endpoints", ""},
    {"lost label", lost_label, "no-endpoints", NULL, "degraded", "unknown",
     "lack the label tier=front"},
    {"harmless: a label that no Service wants", lost_unused_label, "", NULL, "healthy", "unknown"},
    {"held back", held_back, "waiting-min-ready", NULL, "rolling", "helm", "s to go"},
    {"two builds", two_builds, "mixed-images", NULL, "healthy", "helm", "web@sha256:1"},
    {"paused", paused, "paused", NULL, "paused", "", "info seen: Paused"},
    {"a change behind a pause", change_behind_pause, "paused", NULL, "paused", "",
     "warning seen: Paused, and a change waits"},
    {"resumed", resumed, "", NULL, "healthy", "helm"},
    {"runaway", runaway, "replicaset-runaway", NULL, "stuck", "helm", "mirror.test/web:2"},
};

int main(void)
{
    return stories_run("pods", stories, G_N_ELEMENTS(stories));
}
