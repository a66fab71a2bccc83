/* Findings about Secrets, ConfigMaps and Helm, each beside the nearest harmless thing. */
#include "tests/unit/support/story.h"

#define ANNOTATED(pairs) "{'metadata':{'annotations':{" pairs "}}}"
#define MOUNTED(source, mount)                                                                     \
    "{'spec':{'template':{'spec':{'volumes':[{'name':'v'," source                                  \
    "}],'containers':[{'name':'app',"                                                              \
    "'image':'web:1','volumeMounts':[{'name':'v','mountPath':'/v'" mount "}]}]}}}}"

#define BY_KEY                                                                                     \
    "{'spec':{'template':{'spec':{'containers':[{'name':'app','image':'web:1','env':[{'name':'P'," \
    "'valueFrom':{'secretKeyRef':{'name':'creds','key':'PASSWORD'}}}]}]}}}}"

static void edit_secret(World *world, const char *install, const char *manager, const char *patch)
{
    story_install(world, "helm", install);
    world_open(world);
    world_patch(world, &resource_secrets, "creds", manager, "%s", patch);
    story_linger(world);
}

static void rotate(World *world, const char *install)
{
    edit_secret(world, install, "kubectl-edit", "{'data':{'PASSWORD':'Mg=='}}");
}

static void unnoticed(World *world)
{
    rotate(world, "{}");
}

static void unnoticed_with_digests(World *world)
{
    world->digests = true;
    unnoticed(world);
}

static void restarted_after(World *world)
{
    unnoticed(world);
    story_edit(world, "rollscope", story_annotation("kubectl.kubernetes.io/restartedAt", "'now'"));
    world_roll(world, NULL);
}

static void labelled(World *world)
{
    edit_secret(world, "{}", "kubectl-label", "{'metadata':{'labels':{'team':'shop'}}}");
}

static void labelled_by_its_owner(World *world)
{
    edit_secret(world, "{}", "kubectl-create", "{'metadata':{'labels':{'team':'shop'}}}");
}

static void mounted(World *world)
{
    rotate(world, MOUNTED("'secret':{'secretName':'creds'}", ""));
}

static void mounted_by_subpath(World *world)
{
    rotate(world, MOUNTED("'secret':{'secretName':'creds'}", ",'subPath':'PASSWORD'"));
}

static void change_key(World *world, const char *install, const char *manager, const char *patch)
{
    world_patch(world, &resource_secrets, "creds", "kubectl-create",
                "{'metadata':{'annotations':{'rotated':'monday'}},"
                "'data':{'PASSWORD':'MQ==','OTHER':'MQ=='}}");
    edit_secret(world, install, manager, patch);
}

static void key_that_is_read(World *world)
{
    change_key(world, BY_KEY, "kubectl-edit", "{'data':{'PASSWORD':'Mg=='}}");
}

static void other_key(World *world)
{
    change_key(world, BY_KEY, "kubectl-edit", "{'data':{'OTHER':'Mg==','NEW':'Mg=='}}");
}

static void other_key_of_the_same_owner(World *world)
{
    world->digests = true;
    change_key(world, BY_KEY, "kubectl-create", "{'data':{'OTHER':'Mg=='}}");
}

static void other_file(World *world)
{
    change_key(world, MOUNTED("'secret':{'secretName':'creds'}", ",'subPath':'OTHER'"),
               "kubectl-edit", "{'data':{'PASSWORD':'Mg=='}}");
}

static void key_removed(World *world)
{
    change_key(world, "{}", "kubectl-edit", "{'data':{'OTHER':null}}");
}

static void frozen(World *world)
{
    change_key(world, "{}", "kubectl-patch", "{'immutable':true}");
}

static void rotated_and_labelled(World *world)
{
    change_key(world, "{}", "kubectl-edit",
               "{'metadata':{'labels':{'team':'shop'}},'data':{'PASSWORD':'Mg=='}}");
}

static void rotated_and_dated(World *world)
{
    change_key(world, "{}", "kubectl-create",
               "{'metadata':{'annotations':{'rotated':'friday'}},'data':{'PASSWORD':'Mg=='}}");
}

static void checksum_of_something_else(World *world)
{
    world_patch(world, &resource_secrets, "creds", "helm", "{'data':{'PASSWORD':'MQ=='}}");
    edit_secret(world, story_annotation("checksum/nginx", "'1'"), "helm",
                "{'data':{'PASSWORD':'Mg=='}}");
}

static void heard_late(World *world)
{
    story_install(world, "helm", "{}");
    world_open(world);
    world_patch(world, &resource_secrets, "creds", "helm", "{'data':{'PASSWORD':'Mg=='}}");
    guint first = world->log->len - 1;
    story_edit(world, "helm", story_image("2"));
    world_roll(world, NULL);
    for (guint i = first; i < world->log->len; i++)
        ((Happening *)world->log->pdata[i])->time += 2;
    story_linger(world);
}

static void configmap(World *world)
{
    world_patch(world, &resource_configmaps, "conf", "helm", "{'data':{'a':'1'}}");
    story_install(
        world, "helm",
        MOUNTED("'projected':{'sources':[{'configMap':{'name':'conf'}}]}", ",'subPath':'a'"));
    world_open(world);
    world_patch(world, &resource_configmaps, "conf", "kubectl-edit", "{'data':{'a':'2'}}");
    story_linger(world);
}

static void reloader_silent(World *world)
{
    rotate(world, ANNOTATED("'secret.reloader.stakater.com/reload':'tls,creds'"));
}

static void reloader_for_another(World *world)
{
    rotate(world, ANNOTATED("'secret.reloader.stakater.com/reload':'tls'"));
}

static void reloader_by_pattern(World *world)
{
    rotate(world, ANNOTATED("'secret.reloader.stakater.com/reload':'tls, cred.*'"));
}

static void reloader_excludes(World *world)
{
    rotate(world, ANNOTATED("'reloader.stakater.com/auto':'true',"
                            "'secrets.exclude.reloader.stakater.com/reload':'creds'"));
}

static void reloader_refused(World *world)
{
    reloader_silent(world);
    world_event(world, &resource_deployments, "web", "ReloadFail", "denied by policy");
}

static void reloader_gathers_changes(World *world)
{
    story_install(world, "helm", ANNOTATED("'reloader.stakater.com/auto':'true'"));
    world_open(world);
    world_patch(world, &resource_secrets, "creds", "kubectl-edit", "{'data':{'PASSWORD':'Mg=='}}");
    story_edit(world, "Reloader",
               "{'metadata':{'annotations':{'deployment.reloader.stakater.com/paused-at':'now'}},"
               "'spec':{'paused':true}}");
    story_edit(world, "Reloader",
               story_annotation("reloader.stakater.com/last-reloaded-from", "'creds'"));
    world_roll(world, NULL);
    story_linger(world);
}

static void reloader_never_resumes(World *world)
{
    reloader_gathers_changes(world);
    world_wait(world, HOUR);
}

static void workload_opts_out(World *world)
{
    world_patch(world, &resource_secrets, "creds", "manager",
                "{'metadata':{'annotations':{'operator.1password.io/auto-restart':'true',"
                "'operator.1password.io/item-version':'1'}},'data':{'PASSWORD':'MQ=='}}");
    edit_secret(world, ANNOTATED("'operator.1password.io/auto-restart':'false'"), "manager",
                "{'metadata':{'annotations':{'operator.1password.io/item-version':'2'}},"
                "'data':{'PASSWORD':'Mg=='}}");
}

static void doppler_rotates(World *world)
{
    story_sync_secret(world, "first");
    story_install(world, "helm", ANNOTATED("'secrets.doppler.com/reload':'true'"));
    story_restamp(world);
    world_open(world);
    story_sync_secret(world, "second");
}

static void doppler_lags(World *world)
{
    doppler_rotates(world);
    world_wait(world, 60);
    story_restamp(world);
    story_linger(world);
}

static void doppler_silent(World *world)
{
    doppler_rotates(world);
    story_linger(world);
}

static void redeployed_meanwhile(World *world)
{
    doppler_silent(world);
    story_edit(world, "rollscope", story_annotation("kubectl.kubernetes.io/restartedAt", "'now'"));
    world_roll(world, NULL);
    story_linger(world);
}

static void hollow_version(World *world)
{
    world->digests = true;
    story_sync_secret(world, "first");
    story_install(world, "helm", ANNOTATED("'secrets.doppler.com/reload':'true'"));
    story_restamp(world);
    world_open(world);
    world_patch(world, &resource_secrets, "creds", "manager",
                ANNOTATED("'secrets.doppler.com/version':'second'"));
    world_wait(world, 10);
    story_restamp(world);
}

static void stamp_undone(World *world)
{
    doppler_lags(world);
    story_edit(world, "kubectl", story_annotation(DOPPLER_STAMP, "'first'"));
    world_roll(world, NULL);
}

static void recreate(World *world, const char *meanwhile)
{
    story_install(world, "helm", "{}");
    world_open(world);
    world_delete(world, &resource_secrets, "creds");
    world_wait(world, 5);
    story_edit(world, "kubectl/scale", meanwhile ? "{'spec':{'replicas':3}}" : "{}");
    world_roll(world, meanwhile);
    world_wait(world, 5);
    world_patch(world, &resource_secrets, "creds", "helm", "{'data':{'PASSWORD':'MQ=='}}");
    world_set_pods(world, NULL);
    story_linger(world);
}

static void recreated(World *world)
{
    recreate(world, NULL);
}

static void recreated_under_a_pod(World *world)
{
    recreate(world, CONFIG_ERROR("secret \\\"creds\\\" not found"));
}

static void slow_to_recover(World *world)
{
    story_install(world, "helm", "{}");
    world_open(world);
    world_delete(world, &resource_secrets, "creds");
    story_edit(world, "kubectl/scale", "{'spec':{'replicas':3}}");
    world_roll(world, CONFIG_ERROR("secret \\\"creds\\\" not found"));
    world_patch(world, &resource_secrets, "creds", "helm", "{'data':{'PASSWORD':'MQ=='}}");
    story_linger(world);
    world_set_pods(world, NULL);
}

static void begin_upgrade(World *world)
{
    story_release(world, 1, "deployed");
    story_install(world, "helm", ANNOTATED("'meta.helm.sh/release-name':'shop'"));
    world_open(world);
    story_release(world, 2, "pending-upgrade");
}

static void hook_exists(World *world)
{
    begin_upgrade(world);
    world->helm_error = "pre-upgrade hooks failed: warning: Hook pre-upgrade shop/templates/0.yaml "
                        "failed: 1 error occurred:\n"
                        "\t* secrets \"creds\" already exists\n\n";
    story_release(world, 2, "failed");
}

static void release(World *world, const char *manager, int number, const char *container)
{
    g_autofree char *tag = g_strdup_printf("%d", number);
    world_wait(world, MINUTE);
    story_release(world, number, "pending-upgrade");
    story_edit(world, manager, story_image(tag));
    world_roll(world, container);
}

static void install_release(World *world, const char *manager)
{
    story_release(world, 1, "deployed");
    story_install(world, manager,
                  "{'metadata':{'annotations':{'meta.helm.sh/release-name':'shop'}}}");
    world_open(world);
}

/* Helm relabels the release that a failed rollback started from. */
static void rollback_fails_too(World *world)
{
    install_release(world, "helm");
    release(world, "helm", 2, NULL);
    story_release(world, 2, "failed");
    world_wait(world, MINUTE);
    world->helm_error = "Apply failed with 1 conflict: conflict with \"kubectl-set\" using apps/v1";
    story_release(world, 2, "superseded");
    story_release(world, 3, "failed");
}

static void fails_inside_terraform(World *world)
{
    install_release(world, "terraform-provider-helm_v2.13.0_x5");
    release(world, "terraform-provider-helm_v2.13.0_x5", 2, NULL);
    world->helm_error = "context deadline exceeded";
    story_release(world, 2, "failed");
}

static void refresh(World *world, const char *hash, int serial)
{
    world_patch(world, &resource_secrets, "creds", "externalsecrets.external-secrets.io/creds",
                "{'metadata':{'annotations':{'reconcile.external-secrets.io/data-hash':'%s',"
                "'force-sync':'%d'}},'data':{'PASSWORD':'%s'}}",
                hash, serial, hash);
}

static void refreshed_to(World *world, const char *hash)
{
    refresh(world, "a", 1);
    story_install(world, "helm", "{}");
    world_open(world);
    refresh(world, hash, 2);
    story_linger(world);
}

static void refreshed_with_the_same_data(World *world)
{
    refreshed_to(world, "a");
}

static void refreshed_with_new_data(World *world)
{
    refreshed_to(world, "b");
}

static void failed_half_way(World *world)
{
    begin_upgrade(world);
    story_edit(world, "helm", story_image("2"));
    world_roll(world, NULL);
    world->helm_error = "cannot patch \"creds\": Invalid value: "
                        "\"{\\\"PASSWORD\\\":\\\"hunter2\\\"}\": not a string";
    story_release(world, 2, "failed");
}

static void failed_then_mended(World *world)
{
    failed_half_way(world);
    world_wait(world, MINUTE);
    story_release(world, 3, "deployed");
}

static void hanging(World *world)
{
    begin_upgrade(world);
    world_wait(world, (gint64)11 * MINUTE);
}

static void still_working(World *world)
{
    begin_upgrade(world);
    world_wait(world, (gint64)9 * MINUTE);
}

static const Story stories[] = {
    {"unnoticed rotation", unnoticed, "stale-secret", NULL, "healthy", "",
     "warning likely: Secret creds seems to have changed"},
    {"the same, with digests", unnoticed_with_digests, "stale-secret", NULL, "healthy", "",
     "secret kubectl seen: Secret creds changed: PASSWORD"},
    {"a restart cures it", restarted_after, "", NULL, "healthy", "rollscope",
     "cleared: stale secret"},
    {"harmless: a label", labelled, "", NULL, "healthy"},
    {"harmless if watched: a label by the data's owner", labelled_by_its_owner, "", "stale-secret",
     "healthy"},
    {"harmless: the kubelet refreshes it", mounted, "", NULL, "healthy", "",
     "Secret creds changed"},
    {"subPath", mounted_by_subpath, "stale-secret", NULL, "healthy"},
    {"the key that is read", key_that_is_read, "stale-secret", NULL, "healthy"},
    {"harmless: another key", other_key, "", NULL, "healthy", "", "Secret creds changed"},
    {"harmless with digests: another key of one owner", other_key_of_the_same_owner, "",
     "stale-secret", "healthy"},
    {"harmless: another file", other_file, "", NULL, "healthy"},
    {"a removed key has no author", key_removed, "stale-secret", "", "healthy", "",
     "secret unknown likely"},
    {"harmless: made immutable", frozen, "", NULL, "healthy"},
    {"data and a label at once", rotated_and_labelled, "stale-secret", NULL, "healthy"},
    {"data and its date at once", rotated_and_dated, "stale-secret", NULL, "healthy"},
    {"a checksum of something else", checksum_of_something_else, "stale-secret", "", "healthy"},
    {"harmless: heard of after the new pods started", heard_late, "", NULL, "healthy"},
    {"a ConfigMap", configmap, "stale-secret", NULL, "healthy", "", "ConfigMap conf"},
    {"Reloader stays silent", reloader_silent, "restart-blocked", NULL, "healthy", "",
     "restart that reloader should make"},
    {"Reloader was asked about another", reloader_for_another, "stale-secret", NULL, "healthy"},
    {"Reloader was asked by a pattern", reloader_by_pattern, "restart-blocked", NULL, "healthy"},
    {"Reloader was told to skip it", reloader_excludes, "stale-secret", NULL, "healthy"},
    {"Reloader says why it failed", reloader_refused, "restart-blocked", NULL, "healthy", "",
     "denied by policy"},
    {"Reloader's own pause", reloader_gathers_changes, "paused", NULL, "paused", "",
     "info seen: Paused, and"},
    {"Reloader never resumes", reloader_never_resumes, "paused restart-blocked", NULL, "paused", "",
     "resume deployment/web && rollscope"},
    {"the workload opts out", workload_opts_out, "stale-secret", NULL, "healthy"},
    {"harmless: an operator's lag", doppler_lags, "", NULL, "healthy", "doppler",
     "secret doppler seen: Secret creds changed: version #1 → #2"},
    {"Doppler stays silent", doppler_silent, "restart-blocked", NULL, "healthy", "",
     "error seen: Secret creds changed"},
    {"the pods are new, the stamp lags", redeployed_meanwhile, "restart-blocked", NULL, "healthy",
     "rollscope", "warning seen: The pods have"},
    {"harmless: a new version of the same data", hollow_version, "", NULL, "healthy", "doppler",
     "the data of Secret creds has not changed"},
    {"harmless: an undo brings an old stamp", stamp_undone, "", NULL, "healthy", "doppler kubectl",
     "stamp #2 → #1; the data of Secret creds has not changed"},
    {"recreated", recreated, "secret-recreated", "", "healthy", "",
     "info seen: Secret creds was deleted and made again; running pods were not"},
    {"recreated under a starting pod", recreated_under_a_pod, "secret-recreated", "", "healthy", "",
     "warning seen: Secret creds was deleted"},
    {"the harm outlasts the absence", slow_to_recover, "secret-recreated", "", "healthy", "",
     "warning seen: Secret creds was deleted and made again; a pod failed to start in between\nA "
     "pod"},
    {"hook exists", hook_exists, "helm-failed helm-hook-conflict", NULL, "healthy", "",
     "hook secrets/creds already exists"},
    {"a superseded release is no way back", rollback_fails_too, "helm-failed", NULL, "healthy",
     "helm", "rollback shop 1 --force-conflicts`"},
    {"a conflict names its manager", rollback_fails_too, "helm-failed", NULL, "healthy", "helm",
     "on a conflict: kubectl-set has changed"},
    {"Helm inside Terraform", fails_inside_terraform, "helm-failed", NULL, "healthy", "terraform",
     "after it had rolled out revision 2"},
    {"harmless: a refresh with the same data hash", refreshed_with_the_same_data, "", NULL,
     "healthy"},
    {"a refresh with a new data hash", refreshed_with_new_data, "stale-secret", "", "healthy"},
    {"failed half way", failed_half_way, "helm-failed", NULL, "healthy", "helm",
     "Invalid value: [cut]: not a string"},
    {"says what it reached", failed_half_way, "helm-failed", NULL, "healthy", "helm",
     "after it had rolled out revision 2"},
    {"failed, then mended", failed_then_mended, "", NULL, "healthy", "helm",
     "helm helm seen: release shop v3: deployed"},
    {"hanging", hanging, "helm-stuck", NULL, "healthy", "",
     "`helm --kube-context prod -n shop rollback shop 1`"},
    {"harmless: Helm is still at work", still_working, "", NULL, "healthy"},
};

int main(void)
{
    return stories_run("secrets", stories, G_N_ELEMENTS(stories));
}
