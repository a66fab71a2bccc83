/* Rollouts that do not move. */
#include <string.h>

#include "model/history/attribution.h"
#include "model/history/revisions.h"
#include "model/objects/event.h"
#include "model/rules/rules.h"
#include "model/types/change_text.h"

void rule_replicaset_runaway(Inquiry *inquiry, const Side *side)
{
    const Cohort *newest = each_last(side->cohorts);
    const Controller *controller = side->controller;
    if (!side_runs_away(side) || !controller->revision)
        return;
    /* Right after a write there is no current revision either, but only until the next one. */
    const Cohort *before = each_at(side->cohorts, side->cohorts->len - COLLISIONS_OF_A_RUNAWAY);
    if (!template_equal_but_stamps(before->revision->template, newest->revision->template,
                                   inquiry->options->actors) &&
        newest->revision->object.created - before->revision->object.created > MINUTE)
        return;
    const char *difference =
        inquiry_keep(inquiry, wording_changes(controller->template, newest->revision->template,
                                              inquiry->options->actors));
    const Rollout *began = each_last(controller->history->rollouts);
    Finding *finding = inquiry_raise(
        inquiry, FINDING_REPLICASET_RUNAWAY, began ? began->time : before->revision->object.created,
        "The controller creates ReplicaSets without end, because something alters each one (%s)",
        difference);
    finding_evidence(finding, "%u ReplicaSets, and %d name collisions so far", side->cohorts->len,
                     controller->collisions);
    finding_evidence(finding, "ReplicaSet %s differs from the template: %s",
                     newest->revision->object.name, difference);
    finding_advise(finding,
                   "Stop it with `%s`. Then make the mutating policy skip ReplicaSets; to find it: "
                   "`%s get mutatingwebhookconfigurations`.",
                   inquiry_action(inquiry, "pause"), inquiry_command(inquiry, "kubectl"));
}

typedef struct {
    const char *mark; /* In the server's message. */
    const char *cause;
    const char *advice;
    const char *command;
} Refusal;

/* The first that matches. A webhook's own words may hold any of the later marks. */
static const Refusal refusals[] = {
    {"failed calling webhook", "an admission webhook is down",
     "Bring the webhook's service back; nothing is wrong with the pod itself",
     "get validatingwebhookconfigurations,mutatingwebhookconfigurations"},
    {"ValidatingAdmissionPolicy", "an admission policy refuses them",
     "Change the template to meet the policy", "get validatingadmissionpolicies"},
    {"denied the request", "an admission webhook refuses them",
     "Change the template to meet its rule",
     "get validatingwebhookconfigurations,mutatingwebhookconfigurations"},
    {"exceeded quota", "the quota is full",
     "Raise the quota, or roll with maxSurge: 0 and maxUnavailable: 1, which needs no spare room",
     "describe resourcequota"},
    {"must specify", "the quota demands requests or limits that the template lacks",
     "Set them on every container, or give the namespace a LimitRange with defaults",
     "describe resourcequota"},
    {"violates PodSecurity", "Pod Security refuses them",
     "Give the template the security context that the namespace's level asks for",
     "get events --field-selector reason=FailedCreate"},
    {"service account", "their service account does not exist", "Create it", "get serviceaccounts"},
    {" usage per ", "they break the namespace's LimitRange",
     "Bring their requests and limits within it", "describe limitrange"},
    {"", "the server refuses them", "Read the refusal in full",
     "get events --field-selector reason=FailedCreate"},
};

/* Kinds that create their pods themselves have no condition for it, only an Event. */
static const Event *refusal_event(Inquiry *inquiry, const Side *side)
{
    if (side->counts.total >= side->counts.desired)
        return NULL;
    const Event *event =
        event_latest(inquiry_events(inquiry, &side->controller->object), "FailedCreate");
    const Rollout *newest = each_last(side->controller->history->rollouts);
    if (!event || (newest && event->last < newest->time))
        return NULL;
    EACH (const Cohort, cohort, side->cohorts)
        EACH (const Pod, pod, cohort->pods)
            if (pod->object.created > event->last)
                return NULL;
    return event;
}

void rule_create_refused(Inquiry *inquiry, const Side *side)
{
    const Revision *revision = side->current ? side->current->revision : NULL;
    bool own = revision && revision->desired >= 0; /* The controller's copy may be an old one's. */
    const char *message = own ? revision->refusal : side->controller->refusal;
    Time since = own ? revision->refused_since : side->controller->refused_since;
    const Event *event = message || own ? NULL : refusal_event(inquiry, side);
    if (event) {
        message = event->message;
        since = event->first;
    }
    if (!message || (!rules_refusal_is_outage(side) && !inquiry_due(inquiry, since)))
        return;
    const Refusal *refusal = refusals;
    while (!strstr(message, refusal->mark))
        refusal++;
    Finding *finding = inquiry_raise(inquiry, FINDING_CREATE_REFUSED, since,
                                     "New pods cannot be created: %s", refusal->cause);
    if (finding)
        finding->revision = revision ? revision->number : side->controller->revision;
    finding_evidence(finding, "%s", message);
    finding_advise(finding, "%s. To see it: `%s %s`.", refusal->advice,
                   inquiry_command(inquiry, "kubectl"), refusal->command);
}

/* When the current revision last moved, going by its pods; 0 if it has none. */
static Time last_progress(const Side *side)
{
    Time last = 0;
    EACH (const Pod, pod, side_new_pods(side))
        if (pod_is_active(pod))
            last = MAX(last, pod->state == POD_READY || pod_was_ready(pod) ? pod->ready_changed
                                                                           : pod->object.created);
    return last;
}

/* The condition is stale right after an undo, and never set after a scale from zero. */
static Time deadline_passed_at(Inquiry *inquiry, const Side *side)
{
    const Controller *controller = side->controller;
    const Rollout *newest = each_last(controller->history->rollouts);
    if (!controller->observed || (side->current && side->current->ready >= side->counts.desired) ||
        !side->counts.desired)
        return 0;
    bool is_told = !newest || !side->current || newest->number == side->current->revision->number;
    Time moved = MAX(last_progress(side), newest ? newest->time : 0);
    if (is_told && controller->deadline_expired > moved)
        return controller->deadline_expired;
    if (!controller->deadline_seconds || controller->paused || !side->current ||
        !last_progress(side) || side->current->ready)
        return 0;
    EACH (const Pod, pod, side_new_pods(side))
        if (pod_was_ready(pod))
            return 0;
    Time deadline = moved + controller->deadline_seconds;
    return inquiry_past(inquiry, deadline) ? deadline : 0;
}

void rule_deadline_exceeded(Inquiry *inquiry, const Side *side)
{
    Time passed = deadline_passed_at(inquiry, side);
    int revision = side->current ? side->current->revision->number : side->controller->revision;
    Finding *finding =
        !passed ? NULL
                : inquiry_raise(
                      inquiry, FINDING_DEADLINE_EXCEEDED, passed,
                      "Revision %d has passed its progress deadline, and nothing will roll it back",
                      revision);
    if (!finding)
        return;
    finding->revision = revision;
    if (side->current && side->current->ready >= 0)
        finding_evidence(finding, "%d of %d new pods ready; %d wanted", side->current->ready,
                         side->current->total, side->counts.desired);
    finding_evidence(
        finding, "%s",
        passed == side->controller->deadline_expired
            ? "the Progressing condition says ProgressDeadlineExceeded"
            : "judged by the pods, for the controller's deadline does not run after a scale-up");
    finding_advise(finding, "Find what holds its pods back: `%s`.%s",
                   inquiry_action(inquiry, "timeline"), rules_way_back(inquiry));
}

static bool change_waits(const Inquiry *inquiry, const Side *side)
{
    const Cohort *newest = each_last(side->cohorts);
    return side->controller->paused && newest && side->current != newest &&
           newest->revision->number >= side->controller->revision &&
           !side->controller->current_hash &&
           store_knows(inquiry->workload->store, side->kind->revisions,
                       inquiry->workload->namespace);
}

bool rules_reloader_will_resume(Inquiry *inquiry, const Side *side)
{
    const Controller *controller = side->controller;
    const Manager *owner = managers_owner(controller->managers, FIELD_PAUSED, 0);
    return controller->paused && owner &&
           controller_annotation(controller, "deployment.reloader.stakater.com/paused-at") &&
           !inquiry_past(inquiry, owner->time + HOUR);
}

void rule_paused(Inquiry *inquiry, const Side *side)
{
    if (!inquiry->workload->paused)
        return;
    const Controller *controller = side->controller;
    const Manager *owner = managers_owner(controller->managers, FIELD_PAUSED, 0);
    Time since = owner && owner->time ? owner->time : inquiry->now;
    bool waits = change_waits(inquiry, side);
    const Cohort *newest = each_last(side->cohorts);
    Finding *finding =
        waits ? inquiry_raise(inquiry, FINDING_PAUSED, since,
                              "Paused, and a change waits behind the pause: %s",
                              inquiry_keep(inquiry, wording_changes(newest->revision->template,
                                                                    controller->template,
                                                                    inquiry->options->actors)))
              : inquiry_raise(inquiry, FINDING_PAUSED, since,
                              "Paused: no change will roll out until it is resumed");
    if (rules_reloader_will_resume(inquiry, side))
        finding_evidence(finding, "Reloader resumes it by itself after its pause-period");
    else if (finding && waits)
        finding->severity = SEVERITY_WARNING;
    if (owner)
        finding_evidence(finding, "spec.paused was set by %s",
                         attribute_manager(inquiry->options->actors, owner, NULL));
    else
        finding_evidence(finding, "%s",
                         controller->paused ? "spec.paused is set" : "its canary is held");
    finding_advise(finding, "To let it go on: `%s`.", inquiry_action(inquiry, "resume"));
}
