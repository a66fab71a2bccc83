/* Where a rollback goes, and what it says of Helm and of Secrets, after histories that one viewer
 * watched and another came too late for. */
#include "model/actions/plan_builder.h"
#include "tests/unit/support/story.h"

#define RESTARTED_AT "kubectl.kubernetes.io/restartedAt"

static Plan *plan_for(const World *world, Fixture *viewer, ActionRequest request)
{
    g_autoptr(GHashTable) raw = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter objects;
    g_hash_table_iter_init(&objects, world->objects);
    for (gpointer object; g_hash_table_iter_next(&objects, NULL, &object);)
        g_hash_table_insert(raw, (char *)lookup_text(object, "metadata.uid"), object);
    return plan_new(fixture_workload(viewer, "web"),
                    &(PlanInput){request, world->now, raw, &viewer->cleaner});
}

/* "to 2." or the refusal, and the warnings. */
static char *account_of(const Plan *plan)
{
    GString *text = g_string_new(plan->preview->refusal);
    if (plan->patch)
        text_list(text, "\n", "to %d.", plan->preview->revision);
    EACH (char, warning, plan->preview->warnings)
        text_list(text, "\n", "%s", warning);
    return g_string_free(text, FALSE);
}

static void assert_rollback(const World *world, int revision, const char *story, const char *says)
{
    g_autoptr(Fixture) live = world_view_live(world);
    g_autoptr(Fixture) late = world_view_late(world);
    Fixture *viewers[] = {live, late};
    for (guint i = 0; i < G_N_ELEMENTS(viewers); i++) {
        g_autoptr(Plan) plan =
            plan_for(world, viewers[i], (ActionRequest){ACTION_ROLLBACK, revision});
        g_autofree char *said = account_of(plan);
        if (!strstr(said, says))
            fail_msg("%s, %s: no \"%s\" in:\n%s", story, i ? "late" : "live", says, said);
    }
}

/* Each step is an image's tag, of which "crash" never gets ready, or "restart". */
static void take_steps(World *world, const char *steps)
{
    g_auto(GStrv) words = g_strsplit(steps, " ", -1);
    const char *tag = "1";
    for (char **word = words; *word; word++) {
        world_wait(world, MINUTE);
        g_autofree char *now = g_strdup_printf("'%s'", fixture_time(world->now).text);
        bool restart = g_str_equal(*word, "restart");
        tag = restart ? tag : *word;
        story_edit(world, "kubectl",
                   restart ? story_annotation(RESTARTED_AT, now) : story_image(tag));
        world_roll(world, g_str_has_prefix(tag, "crash") ? WAITING("CrashLoopBackOff") : NULL);
    }
}

static void the_suggestion_is_the_last_revision_that_went_well(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"2 crash", "to 2."},
        {"2 crash crash-too", "to 2."},
        {"crash restart", "to 1."},
        {"2 restart restart", "to 1."},
        {"crash 2", "to 1."},
        {"crash restart 2", "to 1."},
        {"crash 2 crash", "to 3."},
        {"crash 1 2", "to 3."},
        {"2 3 2", "to 1."},
        {"2 1 2", "to 3."},
        {"restart", "Each earlier revision"},
        {"2 1", "Each earlier revision"},
        {"crash 1", "Each earlier revision"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(World) world = world_new();
        story_install(world, "kubectl", "{}");
        world_open(world);
        take_steps(world, cases[i][0]);
        assert_rollback(world, 0, cases[i][0], cases[i][1]);
    }
}

/* `tag` is NULL for an upgrade that leaves this workload alone. */
static void upgrade(World *world, int number, const char *tag, const char *status)
{
    world_wait(world, MINUTE);
    story_release(world, number, "pending-upgrade");
    if (tag) {
        story_edit(world, "helm", story_image(tag));
        world_roll(world, NULL);
    }
    story_release(world, number, status);
}

static World *installed_by_helm(void)
{
    World *world = world_new();
    world->helm_error = "timed out";
    story_release(world, 1, "superseded");
    story_install(world, "helm",
                  "{'metadata':{'annotations':{'meta.helm.sh/release-name':'shop'}}}");
    world_open(world);
    return world;
}

static void helm_goes_back_no_further_than_it_must(G_GNUC_UNUSED void **state)
{
    g_autoptr(World) world = installed_by_helm();
    upgrade(world, 2, NULL, "superseded");
    upgrade(world, 3, NULL, "failed");
    upgrade(world, 4, "2", "superseded");
    upgrade(world, 5, NULL, "deployed");
    assert_rollback(world, 0, "upgraded", "`helm rollback shop 2 --kube-context prod -n shop`");

    take_steps(world, "restart 3");
    upgrade(world, 6, NULL, "deployed");
    assert_rollback(world, 0, "edited by hand", "`helm rollback shop 5 ");
    assert_rollback(world, 1, "edited by hand", "`helm rollback shop 2 ");
}

static void helm_may_have_dropped_the_release_that_brought_a_revision(G_GNUC_UNUSED void **state)
{
    g_autoptr(World) world = installed_by_helm();
    upgrade(world, 2, NULL, "superseded");
    upgrade(world, 3, "2", "deployed");
    world_delete(world, &resource_secrets, "sh.helm.release.v1.shop.v1");
    assert_rollback(world, 0, "one dropped", "`helm rollback shop 2 ");
    world_delete(world, &resource_secrets, "sh.helm.release.v1.shop.v2");
    assert_rollback(world, 0, "both dropped", "`helm history shop ");
}

/* A StatefulSet that returns to a template leaves such a hole too: its revision is renumbered. */
static void a_missing_revision_may_have_had_any_template(G_GNUC_UNUSED void **state)
{
    g_autoptr(World) world = installed_by_helm();
    upgrade(world, 2, "2", "superseded");
    upgrade(world, 3, "3", "deployed");
    world_delete(world, &resource_replicasets, "web-r2");
    assert_rollback(world, 1, "a hole", "`helm rollback shop 1 ");
    world_delete(world, &resource_secrets, "sh.helm.release.v1.shop.v1");
    assert_rollback(world, 1, "a hole, and its release dropped", "`helm history shop ");
}

static void what_no_template_brings_back_is_named(G_GNUC_UNUSED void **state)
{
    g_autoptr(World) world = world_new();
    world_patch(world, &resource_secrets, "creds", "kubectl", "{'data':{'A':'MQ==','B':'MQ=='}}");
    story_install(world, "kubectl",
                  "{'spec':{'template':{'spec':{'imagePullSecrets':[{'name':'registry'}],"
                  "'initContainers':[{'name':'migrate','env':[{'name':'B',"
                  "'valueFrom':{'secretKeyRef':{'name':'creds','key':'B'}}}]}]}}}}");
    world_open(world);
    take_steps(world, "2");
    assert_rollback(world, 0, "no pull Secret", "to 1.\nPull Secret registry is gone");

    world_delete(world, &resource_secrets, "creds");
    assert_rollback(world, 0, "deleted", "need Secret creds, which is gone");
    world_patch(world, &resource_secrets, "creds", "kubectl", "{'data':{'A':'Mg=='}}");
    assert_rollback(world, 0, "made again", "to 1.\nSecret creds was made anew");
    assert_rollback(world, 0, "made again", "Secret creds seems to have no key B");
}

static void force_covers_only_the_objections_that_were_shown(G_GNUC_UNUSED void **state)
{
    const ActionRequest forced = {ACTION_REDEPLOY, .force = true};
    g_autoptr(World) world = world_new();
    story_install(world, "kubectl", "{}");
    g_autoptr(Fixture) before = world_view_late(world);
    g_autoptr(Plan) previewed = plan_for(world, before, forced);
    world_delete(world, &resource_secrets, "creds");
    g_autoptr(Fixture) after = world_view_late(world);
    g_autoptr(Plan) fresh = plan_for(world, after, forced);
    assert_string_equal(patch_text(previewed->patch), patch_text(fresh->patch));
    assert_false(plan_same(previewed, fresh));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_suggestion_is_the_last_revision_that_went_well),
        cmocka_unit_test(helm_goes_back_no_further_than_it_must),
        cmocka_unit_test(helm_may_have_dropped_the_release_that_brought_a_revision),
        cmocka_unit_test(a_missing_revision_may_have_had_any_template),
        cmocka_unit_test(what_no_template_brings_back_is_named),
        cmocka_unit_test(force_covers_only_the_objections_that_were_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
