#include "model/kinds/in_place.h"

#include "model/actions/template_patch.h"

bool in_place_on_delete(json_object *object)
{
    return lookup_is(object, "spec.updateStrategy.type", "OnDelete");
}

void in_place_examine_on_delete(Inquiry *inquiry)
{
    Workload *workload = inquiry->workload;
    const Controller *controller = workload->edited->controller;
    int waiting = controller->counts.total - controller->counts.updated;
    if (!controller->observed || waiting <= 0)
        return;

    if (workload->state == STATE_ROLLING)
        workload->state = STATE_PAUSED;
    Time since = workload->last_change ? workload->last_change->time : controller->object.created;
    Finding *finding = inquiry_raise(inquiry, FINDING_PAUSED, since,
                                     "The newest revision has not reached %d pod%s, and waits "
                                     "for someone to delete each",
                                     waiting, text_plural(waiting));
    if (!finding)
        return;
    finding_evidence(finding, "its update strategy is OnDelete");
    finding_advise(finding, "See which pods are behind: `%s get pods -L controller-revision-hash`.",
                   inquiry_command(inquiry, "kubectl"));
}

bool in_place_plan(Draft *draft)
{
    const char *target = inquiry_target(&draft->words, draft->workload->edited);
    if (draft->preview->type == ACTION_REDEPLOY) {
        rewrite_restart(draft);
        draft_command(draft, "rollout restart %s", target);
    } else if (rewrite_rollback(draft, &(RewriteStyle){0})) {
        draft_command(draft, "rollout undo %s --to-revision=%d", target, draft->preview->revision);
    } else {
        return false;
    }

    if (!in_place_on_delete(draft->raw))
        return true;
    draft_outcome(draft, "The template changes, and each pod takes it when it is next deleted.");
    draft_warn(draft, "Its update strategy is OnDelete, so this replaces no pod.");
    return false;
}
