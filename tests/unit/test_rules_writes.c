/* Findings about who wrote what, each beside the nearest thing that is harmless. */
#include "tests/unit/support/story.h"

#define RESTARTED "kubectl.kubernetes.io/restartedAt"
#define HELM_MARKS "'meta.helm.sh/release-name':'shop','secrets.doppler.com/reload':'true'"
#define BELOW_FLOOR "New size: 4; reason: Current number of replicas below Spec.MinReplicas"
#define SIDECAR(policy)                                                                            \
    "{'spec':{'template':{'spec':{'initContainers':[{'name':'proxy','image':'proxy:1'" policy      \
    "}]}}}}"

static void write_and_roll(World *world, const char *manager, const char *patch)
{
    world_wait(world, 20);
    story_edit(world, manager, patch);
    world_roll(world, NULL);
}

static void autoscale(World *world, int replicas, const char *message)
{
    g_autofree char *patch = g_strdup_printf("{'spec':{'replicas':%d}}", replicas);
    write_and_roll(world, "kube-controller-manager/scale", patch);
    world_event(world, &resource_autoscalers, "web", "SuccessfulRescale", message);
}

static void install_with_doppler(World *world)
{
    story_sync_secret(world, "first");
    story_release(world, 1, "deployed");
    story_install(world, "helm", "{'metadata':{'annotations':{" HELM_MARKS "}}}");
    world_patch(world, &resource_autoscalers, "web", "helm",
                "{'spec':{'minReplicas':4,'scaleTargetRef':{'kind':'Deployment','name':'web'}}}");
    story_restamp(world);
    autoscale(world, 4, BELOW_FLOOR);
    world_open(world);
}

static void force(World *world, const char *tag)
{
    story_release(world, 2, "pending-upgrade");
    world_patch(
        world, &resource_deployments, "web", "helm",
        "{'metadata':{'annotations':{'" DOPPLER_STAMP "':null}},'spec':{'replicas':1,'template':{"
        "'metadata':{'annotations':{'" DOPPLER_STAMP "':null}},'spec':{'containers':[{'name':'app',"
        "'image':'registry.test/web:%s','envFrom':[{'secretRef':{'name':'creds'}}]}]}}}}",
        tag);
    story_release(world, 2, "deployed");
    world_roll(world, NULL);
    autoscale(world, 4, BELOW_FLOOR);
    world_wait(world, 20);
    story_restamp(world);
}

static void forced_upgrade(World *world)
{
    install_with_doppler(world);
    force(world, "2");
}

static void forced_to_the_same_chart(World *world)
{
    install_with_doppler(world);
    force(world, "1");
}

static void an_hour_later(World *world)
{
    forced_upgrade(world);
    world_wait(world, HOUR + MINUTE);
}

static void ordinary_day(World *world)
{
    install_with_doppler(world);
    story_release(world, 2, "deployed");
    story_edit(world, "helm", story_image("2"));
    world_roll(world, NULL);
    autoscale(world, 7, "New size: 7; reason: cpu above target");
    autoscale(world, 4, "New size: 4; reason: All metrics below target");
    autoscale(world, 7, "New size: 7; reason: cpu above target");
    autoscale(world, 4, "New size: 4; reason: All metrics below target");
    const char *const versions[] = {"second", "third", "fourth"};
    for (guint i = 0; i < G_N_ELEMENTS(versions); i++) {
        world_wait(world, MINUTE);
        story_sync_secret(world, versions[i]);
        world_wait(world, 5);
        story_restamp(world);
    }
    story_linger(world);
}

static void raised_floor(World *world)
{
    install_with_doppler(world);
    story_edit(world, "helm", story_image("2"));
    world_patch(world, &resource_autoscalers, "web", "helm", "{'spec':{'minReplicas':6}}");
    world_roll(world, NULL);
    autoscale(world, 6, "New size: 6; reason: Current number of replicas below Spec.MinReplicas");
}

static void first_stamp(World *world)
{
    story_sync_secret(world, "first");
    story_install(world, "helm", "{'metadata':{'annotations':{" HELM_MARKS "}}}");
    world_open(world);
    story_restamp(world);
    story_linger(world);
}

static void plain(World *world)
{
    story_install(world, "kubectl-client-side-apply", "{}");
    world_open(world);
}

static void scaled_by_hand(World *world)
{
    plain(world);
    write_and_roll(world, "kubectl/scale", "{'spec':{'replicas':1}}");
}

static void applied_down_to_one(World *world)
{
    plain(world);
    write_and_roll(world, "kapp", "{'spec':{'replicas':1}}");
}

static void replica_fight(World *world)
{
    install_with_doppler(world);
    for (int i = 0; i < 2; i++) {
        write_and_roll(world, "argocd-controller", "{'spec':{'replicas':2}}");
        autoscale(world, 4, BELOW_FLOOR);
    }
}

static void fight_in_steps(World *world)
{
    install_with_doppler(world);
    for (int i = 0; i < 2; i++) {
        autoscale(world, 5, "New size: 5; reason: cpu above target");
        autoscale(world, 7, "New size: 7; reason: cpu above target");
        write_and_roll(world, "argocd-controller", "{'spec':{'replicas':4}}");
    }
    autoscale(world, 7, "New size: 7; reason: cpu above target");
}

static void replicas_line_dropped(World *world)
{
    story_install(world, "helm", "{'spec':{'replicas':4}}");
    world_event(world, &resource_deployments, "web", "ScalingReplicaSet",
                "Scaled up replica set web-r1 from 0 to 4");
    world_open(world);
    world_patch(world, &resource_autoscalers, "web", "helm",
                "{'spec':{'minReplicas':4,'scaleTargetRef':{'kind':'Deployment','name':'web'}}}");
    world_wait(world, 3);
    story_edit(world, "helm", story_image("2"));
    story_edit(world, "helm", "{'spec':{'replicas':1}}");
    world_roll(world, NULL);
    autoscale(world, 4, BELOW_FLOOR);
}

static void pause_thrice(World *world, const char *manager)
{
    for (int i = 0; i < 3; i++) {
        story_edit(world, manager, "{'spec':{'paused':true}}");
        write_and_roll(world, manager, "{'spec':{'paused':null}}");
    }
}

static void pausing_by_an_operator(World *world)
{
    plain(world);
    pause_thrice(world, "Reloader");
}

static void pausing_by_hand(World *world)
{
    plain(world);
    pause_thrice(world, "kubectl-rollout");
}

static void under_flux(World *world)
{
    story_install(world, "kustomize-controller",
                  "{'metadata':{'labels':{'kustomize.toolkit.fluxcd.io/name':'apps'}}}");
    world_open(world);
}

/* The server books a scale to zero to nobody, nor then the scale that follows it. */
static void scale_unbooked(World *world, int replicas)
{
    world_patch(world, &resource_deployments, "web", "", "{'spec':{'replicas':%d}}", replicas);
    world_roll(world, NULL);
}

static void scaled_to_zero_under_argocd(World *world)
{
    story_install(world, "argocd-controller", "{}");
    world_open(world);
    scale_unbooked(world, 0);
}

static void asleep_and_awake(World *world)
{
    story_install(world, "helm", "{}");
    world_patch(
        world, &resource_autoscalers, "keda-hpa-web", "keda",
        "{'metadata':{'labels':{'scaledobject.keda.sh/name':'web'}},'spec':{'minReplicas':1,"
        "'scaleTargetRef':{'kind':'Deployment','name':'web'}}}");
    world_open(world);
    for (int round = 0; round < 7; round++)
        scale_unbooked(world, round % 2);
    g_autofree char *message =
        g_strdup_printf("Scaled down replica set %s from 1 to 0", world_replicaset(world));
    world_event(world, &resource_deployments, "web", "ScalingReplicaSet", message);
}

static void scaled_with_no_owner(World *world)
{
    story_install(world, "kustomize-controller", "{}");
    story_edit(world, "", "{'spec':{'replicas':3}}");
    world_patch(world, &resource_autoscalers, "web", "kustomize-controller",
                "{'spec':{'minReplicas':1,'scaleTargetRef':{'kind':'Deployment','name':'web'}}}");
    world_roll(world, NULL);
    world_open(world);
    for (int i = 0; i < 4; i++)
        write_and_roll(world, "", i % 2 ? "{'spec':{'replicas':3}}" : "{'spec':{'replicas':1}}");
}

static void erased_restart(World *world)
{
    under_flux(world);
    write_and_roll(world, "kubectl-rollout", story_annotation(RESTARTED, "'noon'"));
    write_and_roll(world, "kustomize-controller", story_annotation(RESTARTED, "null"));
}

static void reverted_hotfix(World *world)
{
    under_flux(world);
    write_and_roll(world, "kubectl-set", story_image("hotfix"));
    write_and_roll(world, "kustomize-controller", story_image("1"));
}

static void reverted_second_try(World *world)
{
    under_flux(world);
    write_and_roll(world, "kubectl-set", story_image("hotfix"));
    write_and_roll(world, "kubectl-set", story_image("hotfix2"));
    write_and_roll(world, "kustomize-controller", story_image("1"));
}

static void pausing_under_flux(World *world)
{
    under_flux(world);
    pause_thrice(world, "rollscope");
}

static void unlisted_stamp_put_back(World *world)
{
    plain(world);
    write_and_roll(world, "linker", story_annotation("acme.io/build", "'7'"));
    write_and_roll(world, "kapp",
                   "{'spec':{'template':{'metadata':{'annotations':{'acme.io/"
                   "build':null}},'spec':{'hostname':'web'}}}}");
    write_and_roll(world, "linker", story_annotation("acme.io/build", "'7'"));
}

static void patches_by_hand(World *world)
{
    plain(world);
    for (const char *const *value = (const char *const[]){"'a'", "'b'", "'c'", "'d'", NULL}; *value;
         value++)
        write_and_roll(world, "kubectl-patch", story_annotation("date", *value));
}

static void git_moves_on(World *world)
{
    under_flux(world);
    write_and_roll(world, "kubectl-set", story_image("hotfix"));
    write_and_roll(world, "kustomize-controller", story_image("2"));
    write_and_roll(world, "kustomize-controller", story_image("3"));
    write_and_roll(world, "kustomize-controller", story_image("2"));
}

static void undone_restart(World *world)
{
    plain(world);
    write_and_roll(world, "kubectl-rollout", story_annotation(RESTARTED, "'noon'"));
    write_and_roll(world, "kubectl", story_annotation(RESTARTED, "null"));
}

static void stamp_thrice(World *world, const char *manager, const char *key, bool rotate,
                         gint64 apart)
{
    plain(world);
    const char *const values[] = {"'a'", "'b'", "'c'"};
    for (guint i = 0; i < G_N_ELEMENTS(values); i++) {
        world_wait(world, apart);
        if (rotate)
            world_patch(world, &resource_secrets, "creds", "kubectl-edit",
                        "{'data':{'PASSWORD':%s}}", values[i]);
        write_and_roll(world, manager, story_annotation(key, values[i]));
    }
}

static void churn(World *world)
{
    stamp_thrice(world, "helm", "deployed-at", false, MINUTE);
}

static void slow_churn(World *world)
{
    stamp_thrice(world, "helm", "deployed-at", false, (gint64)40 * MINUTE);
}

static void restarts_by_hand(World *world)
{
    stamp_thrice(world, "kubectl-rollout", RESTARTED, false, MINUTE);
}

static void real_rotations(World *world)
{
    stamp_thrice(world, "wave", "wave.pusher.com/config-hash", true, MINUTE);
}

static void with_sidecar(World *world)
{
    story_install(world, "helm", SIDECAR(",'restartPolicy':'Always'"));
    world_open(world);
}

static void demoted_sidecar(World *world)
{
    with_sidecar(world);
    write_and_roll(world, "manager",
                   "{'spec':{'template':{'metadata':{'annotations':{'secrets.infisical.com/"
                   "managed-secret.creds':'v'}},"
                   "'spec':{'initContainers':[{'name':'proxy','image':'proxy:1'}]}}}}");
}

static void demoted_by_a_dashboard(World *world)
{
    with_sidecar(world);
    write_and_roll(world, "old-dashboard",
                   "{'spec':{'template':{'metadata':{'annotations':{'" RESTARTED "':'noon'}},"
                   "'spec':{'initContainers':[{'name':'proxy','image':'proxy:1'}]}}}}");
}

static void sidecar_restored(World *world)
{
    demoted_sidecar(world);
    write_and_roll(world, "helm", SIDECAR(",'restartPolicy':'Always'"));
}

static void sidecar_retired(World *world)
{
    with_sidecar(world);
    write_and_roll(world, "helm", SIDECAR(""));
}

static void sidecar_lost_by_pods(World *world)
{
    with_sidecar(world);
    world_patch(world, &resource_pods, world_pod(world), "webhook",
                "{'spec':{'initContainers':[{'name':'proxy'}]}}");
}

static const Story stories[] = {
    {"forced upgrade", forced_upgrade, "annotation-stripped double-rollout replicas-reset", NULL,
     "healthy", "helm doppler", "revision 4: stamp put back; Secret creds has not changed"},
    {"forced to the same chart", forced_to_the_same_chart,
     "annotation-stripped double-rollout replicas-reset", "annotation-stripped double-rollout",
     "healthy", "helm doppler", "--force"},
    {"past changes fade", an_hour_later, "", NULL, "healthy", NULL, "cleared: rolled twice"},
    {"harmless: an ordinary day", ordinary_day, "", NULL, "healthy", "helm doppler doppler doppler",
     "because Secret creds changed"},
    {"harmless: a raised floor", raised_floor, "", NULL, "healthy", "helm",
     "scale hpa seen: replicas 4 → 6"},
    {"harmless: a first stamp", first_stamp, "", NULL, "healthy", "doppler", "first stamp"},
    {"harmless: a scale by hand", scaled_by_hand, "", NULL, "healthy", "",
     "scale kubectl seen: replicas 2 → 1"},
    {"applied down to one", applied_down_to_one, "replicas-reset", "", "healthy", "",
     "kapp cut the replicas from 2 to 1"},
    {"replica fight", replica_fight, "replicas-reset write-fight", "", "healthy", "",
     "argocd and hpa"},
    {"a fight in steps", fight_in_steps, "write-fight", "", "healthy", "", "argocd and hpa"},
    {"the replicas line is dropped", replicas_line_dropped, "replicas-reset", NULL, "healthy"},
    {"an operator's pauses are no fight", pausing_by_an_operator, "", NULL, "healthy"},
    {"a resume is not Flux's doing", pausing_under_flux, "", NULL, "healthy"},
    {"pausing by hand is no fight", pausing_by_hand, "", NULL, "healthy", "",
     "pause unknown seen: resumed"},
    {"harmless: a scale to zero is not Argo CD's", scaled_to_zero_under_argocd, "", NULL, "idle",
     "", "scale unknown seen: replicas 2 → 0"},
    {"harmless: KEDA sleeps and wakes", asleep_and_awake, "", NULL, "idle", "",
     "scale keda likely: replicas 1 → 0", "scale keda likely: replicas → 0"},
    {"harmless: a count that nobody owns", scaled_with_no_owner, "", NULL, "healthy", "",
     "scale hpa likely: replicas 3 → 1"},
    {"erased restart", erased_restart, "annotation-stripped change-reverted", NULL, "healthy",
     "kubectl flux", "rollout flux likely"},
    {"reverted hotfix", reverted_hotfix, "change-reverted", "", "healthy", "kubectl flux",
     "flux undid kubectl's change"},
    {"reverted second try", reverted_second_try, "change-reverted", "", "healthy",
     "kubectl kubectl flux"},
    {"a stamp that no table lists", unlisted_stamp_put_back, "annotation-stripped double-rollout",
     "double-rollout", "healthy", "linker kapp linker", "kapp dropped linker's stamp"},
    {"harmless: patches by hand", patches_by_hand, "", NULL, "healthy"},
    {"harmless: Git moves on, and back", git_moves_on, "", NULL, "healthy",
     "kubectl flux flux flux", "back to revision 3"},
    {"harmless: an undone restart", undone_restart, "", NULL, "healthy", "kubectl unknown"},
    {"churn", churn, "annotation-churn", NULL, "healthy", "helm helm helm",
     "annotation deployed-at"},
    {"harmless: three in two hours", slow_churn, "", NULL, "healthy"},
    {"harmless: restarts by hand", restarts_by_hand, "", NULL, "healthy",
     "kubectl kubectl kubectl"},
    {"harmless: real rotations", real_rotations, "", NULL, "healthy", "wave wave wave",
     "restart after Secret creds changed"},
    {"demoted sidecar", demoted_sidecar, "field-dropped", NULL, "healthy", "infisical",
     "plain init container"},
    {"demoted by a dashboard", demoted_by_a_dashboard, "field-dropped", NULL, "healthy",
     "old-dashboard", "Upgrade old-dashboard"},
    {"sidecar restored", sidecar_restored, "", NULL, "healthy", "infisical helm",
     "cleared: field dropped"},
    {"harmless: a sidecar retired on purpose", sidecar_retired, "", NULL, "healthy", "unknown"},
    {"sidecar lost by pods", sidecar_lost_by_pods, "field-dropped", NULL, "healthy", "", "webhook"},
};

int main(void)
{
    return stories_run("writes", stories, G_N_ELEMENTS(stories));
}
