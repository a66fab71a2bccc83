/* Deployments, which the common reading and rules describe as they are. */
#include "model/actions/pause.h"
#include "model/actions/template_patch.h"
#include "model/kinds/common.h"

static Object *read_deployment(json_object *cleaned)
{
    return &controller_read(&resource_deployments, cleaned)->object;
}

const Resource resource_deployments = {
    .plural = "deployments",
    .api = "/apis/apps/v1",
    .shape = SHAPE_CONTROLLER_METADATA
    ",spec{replicas,paused,minReadySeconds,progressDeadlineSeconds,template},status",
    .read = read_deployment,
    .update = controller_update,
};

static const char *target(Draft *draft)
{
    return inquiry_target(&draft->words, draft->workload->edited);
}

static void describe_rollout(Draft *draft)
{
    int replicas = lookup_int(draft->raw, "spec.replicas");
    if (replicas == 0) {
        draft_outcome(draft, REWRITE_AT_ZERO);
    } else if (lookup_is(draft->raw, "spec.strategy.type", "Recreate")) {
        draft_outcome(draft, "All pods stop, and then %d new pod%s will start.", replicas,
                      text_plural(replicas));
        draft_warn(draft, "Its strategy is Recreate: nothing serves until a new pod is ready.");
    } else {
        draft_outcome(draft, "A rolling update replaces the pods. The count stays at %d.",
                      replicas);
    }
}

static void plan_pause(Draft *draft)
{
    if (!pause_switch(draft, "paused"))
        return;
    draft_outcome(draft, "No rollout starts or goes on until it is resumed. The pods that run, "
                         "old and new, keep serving, and scaling still works.");
    draft_command(draft, "rollout pause %s", target(draft));
}

static void plan_resume(Draft *draft)
{
    if (!pause_switch(draft, "paused"))
        return;
    draft_command(draft, "rollout resume %s", target(draft));

    const Side *side = draft->workload->edited;
    const Cohort *newest = each_last(side->cohorts);
    g_autoptr(Template) template = draft_template(draft, lookup_map(draft->raw, "spec.template"));
    if (newest && !template_equal(newest->revision->template, template)) {
        draft_show(draft, newest->revision->template, template);
        draft_warn(draft, "The template was changed during the pause, and that change rolls out.");
        describe_rollout(draft);
    } else {
        draft_outcome(draft, side->controller->complete ? "No change waits, so no pod is replaced."
                                                        : "The rollout goes on where it stopped.");
    }
}

static void plan_redeploy(Draft *draft)
{
    if (rewrite_refuse_paused(draft, draft->raw))
        return;
    rewrite_restart(draft);
    describe_rollout(draft);
    draft_command(draft, "rollout restart %s", target(draft));
}

static void plan_rollback(Draft *draft)
{
    if (rewrite_refuse_paused(draft, draft->raw) || !rewrite_rollback(draft, &(RewriteStyle){0}))
        return;
    describe_rollout(draft);
    draft_command(draft, "rollout undo %s --to-revision=%d", target(draft),
                  draft->preview->revision);
}

static const Planner planner = {{
    [ACTION_PAUSE] = {plan_pause},
    [ACTION_RESUME] = {plan_resume},
    [ACTION_REDEPLOY] = {plan_redeploy},
    [ACTION_ROLLBACK] = {plan_rollback},
    [ACTION_ABORT] = {.lacking = "To stop its rollout, pause it or roll it back."},
}};

const Kind kind_deployment = {
    .name = "Deployment",
    .words = "deployment deployments deploy deployment.apps deployments.apps",
    .resource = &resource_deployments,
    .revisions = &resource_replicasets,
    .planner = &planner,
};
