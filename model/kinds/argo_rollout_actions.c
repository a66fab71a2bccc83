/* The writes of Argo's own kubectl plugin, each as one guarded patch. */
#include "model/actions/pause.h"
#include "model/actions/template_patch.h"
#include "model/kinds/argo_rollout.h"

#define NOT_OBSERVED "The controller has not seen its latest change yet."

/* kubectl hands a plugin no flag that stands before the plugin's name. */
static void name_command(Draft *draft, const char *verb, const char *flags)
{
    const char *connection = inquiry_command(&draft->words, "kubectl") + strlen("kubectl");
    draft->preview->command =
        g_strdup_printf("kubectl argo rollouts %s %s%s%s", verb,
                        inquiry_word(&draft->words, draft->workload->name), flags, connection);
}

static bool waits_at_step(json_object *rollout)
{
    return lookup_item(lookup(rollout, "status.pauseConditions"), 0) != NULL;
}

static void plan_pause(Draft *draft)
{
    if (!pause_switch(draft, "paused"))
        return;
    draft_outcome(draft, "No step is taken and no update starts until it is resumed. The pods "
                         "that run keep their share of the traffic.");
    name_command(draft, "pause", "");
}

static void plan_resume(Draft *draft)
{
    bool waits = waits_at_step(draft->raw);
    if (waits && !lookup_bool(draft->raw, "spec.paused"))
        draft_refuse(draft, "Nobody paused it: it waits at one of its own steps. To pass that: %s.",
                     draft_suggest(draft, ACTION_PROMOTE));
    if (!pause_switch(draft, "paused"))
        return;
    draft_outcome(draft, waits ? "It goes back to waiting at its step, which is not skipped."
                               : "The controller goes on, with any change that has waited.");
    draft_command(draft, "patch %s --type=merge -p '{\"spec\":{\"paused\":false}}'",
                  inquiry_target(&draft->words, draft->workload->edited));
}

/* The controller restarts pods during a pause too. */
static void plan_redeploy(Draft *draft)
{
    draft_set(draft, PATH("spec", "restartAt"),
              draft_stamp(draft, lookup(draft->raw, "spec.restartAt")));
    draft_outcome(draft, "The controller evicts the pods, within maxUnavailable. There is no new "
                         "revision, no step and no extra pod.");
    if (draft->workload->edited->counts.desired == 1)
        draft_warn(draft, REWRITE_ONLY_POD);
    name_command(draft, "restart", "");
}

/* Promoting and aborting are about one update, and leave the generation as it is. */
static bool bind_to_update(Draft *draft)
{
    if (!argo_observed(draft->raw))
        draft_refuse(draft, NOT_OBSERVED);
    else if (!argo_under_way(draft->raw))
        draft_refuse(draft, "No update is under way: its newest revision is the stable one.");
    else if (lookup_bool(draft->raw, "status.abort"))
        draft_refuse(draft, "The update has been aborted. Try it again with %s, or roll back: %s.",
                     draft_suggest(draft, ACTION_RETRY), draft_suggest(draft, ACTION_ROLLBACK));
    else {
        patch_guard(draft->patch, PATH("status", "currentPodHash"));
        patch_guard(draft->patch, PATH("status", "stableRS"));
        patch_guard(draft->patch, PATH("status", "abort"));
        return true;
    }
    return false;
}

static void plan_abort(Draft *draft)
{
    if (!bind_to_update(draft))
        return;
    if (!lookup_text(draft->raw, "status.stableRS"))
        draft_refuse(draft, "This is its first revision, so there is no stable one to go back to.");
    draft_set(draft, PATH("status", "abort"), json_object_new_boolean(true));
    draft_outcome(draft, "All traffic goes back to the stable revision. The template stays, so the "
                         "Rollout is Degraded until it is retried, changed or rolled back.");
    name_command(draft, "abort", "");
}

static void plan_retry(Draft *draft)
{
    if (!lookup_bool(draft->raw, "status.abort")) {
        draft_refuse(draft, "No update has been aborted, so there is nothing to retry.");
        return;
    }
    if (!argo_observed(draft->raw))
        draft_refuse(draft, NOT_OBSERVED);
    patch_guard(draft->patch, PATH("status", "currentPodHash"));
    patch_guard(draft->patch, PATH("status", "abort"));
    patch_guard(draft->patch, PATH("status", "abortedAt"));
    draft_set(draft, PATH("status", "abort"), json_object_new_boolean(false));
    draft_outcome(draft, "The update starts again from the beginning, with its analysis.");
    draft_warn(draft, "The template is the one that was aborted, and it gets traffic again.");
    if (lookup_bool(draft->raw, "spec.paused"))
        draft_warn(draft, "It is paused, so the update waits until it is resumed: %s.",
                   draft_suggest(draft, ACTION_RESUME));
    name_command(draft, "retry rollout", "");
}

static void promote_one_step(Draft *draft)
{
    json_object *rollout = draft->raw;
    int step = lookup_int(rollout, "status.currentStepIndex");
    int steps = argo_steps(rollout);
    bool waits = waits_at_step(rollout);
    bool inconclusive =
        lookup_is(rollout, "status.canary.currentStepAnalysisRunStatus.status", "Inconclusive");
    if (!waits && step >= steps) {
        draft_refuse(draft, "It waits at no pause and has no step left. To skip analysis too, "
                            "promote it in full.");
        return;
    }

    patch_guard(draft->patch, PATH("status", "currentStepIndex"));
    patch_guard(draft->patch, PATH("status", "pauseConditions"));
    if (waits)
        draft_set(draft, PATH("status", "pauseConditions"), NULL);
    else
        draft_warn(draft, "It is not paused: this skips a step that is still under way.");
    /* The controller itself moves past a pause whose condition is gone. */
    if (step < steps && (!waits || inconclusive))
        draft_set(draft, PATH("status", "currentStepIndex"), json_object_new_int(step + 1));
    if (waits && inconclusive)
        draft_set(draft, PATH("status", "controllerPause"), json_object_new_boolean(false));

    if (step < steps)
        draft_outcome(draft, "It leaves step %d of %d, and goes on to its next pause or its end.",
                      step + 1, steps);
    else
        draft_outcome(draft, "Traffic switches to the new revision.");
}

static void plan_promote(Draft *draft)
{
    if (rewrite_refuse_paused(draft, draft->raw) || !bind_to_update(draft))
        return;
    bool full = draft->input->request.full;
    if (full) {
        draft_set(draft, PATH("status", "promoteFull"), json_object_new_boolean(true));
        draft_outcome(draft, "The new revision takes all traffic, with no more steps or analysis.");
    } else {
        promote_one_step(draft);
    }
    patch_set(draft->patch, PATH("status", "message"), json_object_new_string(ARGO_PROMOTED));

    const Cohort *current = draft->workload->edited->current;
    if (current && current->ready < current->total)
        draft_warn(draft, "Only %d of the new revision's %d pods are ready.", current->ready,
                   current->total);
    name_command(draft, "promote", full ? " --full" : "");
}

static Object *template_holder(const Workload *workload)
{
    Controller *holder =
        argo_refers(workload) ? argo_referenced(workload) : workload->edited->controller;
    return holder ? &holder->object : NULL;
}

static void plan_rollback(Draft *draft)
{
    const Workload *workload = draft->workload;
    json_object *rollout = draft_fetch(draft, &workload->edited->controller->object);
    if (!rollout || rewrite_refuse_paused(draft, rollout))
        return;
    const char *hash = lookup_text(rollout, "status.currentPodHash");
    draft_premise(draft, hash);
    if (!argo_observed(rollout) || g_strcmp0(hash, workload->edited->controller->current_hash) != 0)
        draft_object(draft, "It has only just changed, so the revisions may be out of date.");

    RewriteStyle style = {.undefaulted = !argo_refers(workload)};
    if (!rewrite_rollback(draft, &style))
        return;
    const Revision *revision = side_cohort(workload->edited, draft->preview->revision)->revision;
    if (g_strcmp0(revision->hash, lookup_text(rollout, "status.stableRS")) == 0)
        draft_outcome(draft, "That is the stable revision: all traffic returns to it with no "
                             "steps, unless today's stamps make it a new one.");
    else
        draft_outcome(draft, "It goes out as any update does, through the steps or the preview, "
                             "unless spec.rollbackWindow covers it.");
    if (argo_refers(workload))
        draft_warn(draft, "The template is in Deployment %s, so that is what changes.",
                   draft->plan->object->name);
    g_autofree char *flags = g_strdup_printf(" --to-revision=%d", revision->number);
    name_command(draft, "undo", flags);
}

const Planner argo_planner = {{
    [ACTION_PAUSE] = {plan_pause},
    [ACTION_RESUME] = {plan_resume},
    [ACTION_REDEPLOY] = {plan_redeploy},
    [ACTION_ROLLBACK] = {plan_rollback, .subject = template_holder},
    [ACTION_PROMOTE] = {plan_promote, .subresource = "status"},
    [ACTION_ABORT] = {plan_abort, .subresource = "status"},
    [ACTION_RETRY] = {plan_retry, .subresource = "status"},
}};
