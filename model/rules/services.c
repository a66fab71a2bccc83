/* Services that send their traffic nowhere. */
#include "model/workload/services.h"
#include "model/rules/rules.h"

enum {
    SAME_RELEASE = 5, /* One release writes its Service and its workload within these seconds. */
    /* A workload is not told when another starts to match a Service, so it looks this often. */
    LOOK_AGAIN_AFTER = 5,
};

/* Whether a release that wrote one object at `time` has had time to write the others. */
static bool release_had_time(Inquiry *inquiry, Time time)
{
    return inquiry_past(inquiry, time + MIN(SAME_RELEASE, inquiry->options->grace));
}

/* The revision from which the Service selected nothing, if it had been there to select the one
 * before. A Service made or repointed later was never this workload's. */
static const Rollout *lost_with(const Service *service, const History *history)
{
    EACH_REVERSED (const Rollout, rollout, history->rollouts) {
        if (!rollout->previous || selector_unmet(service->selector, rollout->previous->fields))
            continue;
        return selector_unmet(service->selector, rollout->template->fields) &&
                       service->configured <= rollout->time + SAME_RELEASE
                   ? rollout
                   : NULL;
    }
    return NULL;
}

void rule_no_endpoints(Inquiry *inquiry, const Side *side)
{
    if (!side->current || !side->counts.desired)
        return;
    const Template *template = side->current->revision->template;
    EACH (const Endpoint, endpoint, inquiry->workload->endpoints) {
        const Service *service = endpoint->service;
        const Field *pair =
            service->hash ? NULL : selector_unmet(service->selector, template->fields);
        const Rollout *rollout = pair ? lost_with(service, side->controller->history) : NULL;
        if (!rollout)
            continue;
        /* While old pods serve, the release may still be about to change the selector too. */
        if (endpoint->ready > 0 && !release_had_time(inquiry, rollout->time))
            continue;
        const char *key = inquiry_keep(inquiry, field_key(pair->path, "labels"));
        const char *value = fields_get(template->fields, pair->path);
        Finding *finding = inquiry_raise(inquiry, FINDING_NO_ENDPOINTS, rollout->time,
                                         "Service %s selects none of the current pods: since "
                                         "revision %d they lack the label %s=%s",
                                         service->object.name, rollout->number, key, pair->value);
        if (!finding)
            return;
        finding->revision = side->current->revision->number;
        finding_evidence(finding, "the Service wants %s=%s, and the template has %s", key,
                         pair->value, value ? value : "no such label");
        if (!endpoint->ready)
            finding_evidence(finding, "no pod is behind it");
        else if (endpoint->ready > 0)
            finding_evidence(finding, "%d older pod%s still behind it", endpoint->ready,
                             endpoint->ready == 1 ? " is" : "s are");
        finding_advise(
            finding, "Put the label back with %s, or change the selector: `%s edit service %s`.",
            rules_rolling_action(inquiry, "rollback"), inquiry_command(inquiry, "kubectl"),
            inquiry_word(inquiry, service->object.name));
    }
}

void rule_stray_service(Inquiry *inquiry, const Side *side)
{
    const Service *service = services_selecting_nothing(inquiry->workload);
    if (!service || !side->current || !release_had_time(inquiry, service->configured))
        return;
    inquiry_past(inquiry, inquiry->now + LOOK_AGAIN_AFTER);

    const Fields *template = side->author->template->fields;
    const Field *pair = selector_unmet(service->selector, template);
    const char *key = inquiry_keep(inquiry, field_key(pair->path, "labels"));
    const char *value = fields_get(template, pair->path);
    Finding *finding = inquiry_raise(
        inquiry, FINDING_NO_ENDPOINTS, service->configured,
        "Service %s selects no pod: it wants the label %s=%s, and this workload's pods have %s",
        service->object.name, key, pair->value, value ? value : "no such label");
    if (!finding)
        return;
    finding->certainty = CERTAINTY_LIKELY; /* It may select pods that belong to no workload. */
    finding->revision = side->current->revision->number;
    finding_evidence(finding,
                     service->former ? "its selector was changed" : "it has this workload's name");
    finding_evidence(finding, "no other workload's template matches it");
    finding_advise(finding, "Correct the selector: `%s edit service %s`.",
                   inquiry_command(inquiry, "kubectl"),
                   inquiry_word(inquiry, service->object.name));
}

void rule_workload_deleted(Inquiry *inquiry, const Side *side)
{
    Workload *workload = inquiry->workload;
    if (store_find(workload->store, workload, side->kind->resource, workload->name))
        return; /* It has been made again. */
    EACH (const Endpoint, endpoint, workload->endpoints) {
        const Object *service = &endpoint->service->object;
        if (services_used_elsewhere(workload, endpoint->service) ||
            !release_had_time(inquiry, workload->deleted_at) ||
            inquiry_past(inquiry, workload->deleted_at + HOUR))
            continue;
        inquiry_past(inquiry, inquiry->now + LOOK_AGAIN_AFTER);
        Finding *finding = inquiry_raise(
            inquiry, FINDING_WORKLOAD_DELETED, workload->deleted_at,
            "%s %s was deleted while it served, and Service %s still selects its pods",
            side->kind->name, workload->name, service->name);
        finding_evidence(finding, "no other workload's template matches the Service");
        finding_advise(finding,
                       "Deploy it again; its revisions were deleted with it, so no rollback can. "
                       "If it was meant to go, so can the Service: `%s describe service %s`.",
                       inquiry_command(inquiry, "kubectl"), inquiry_word(inquiry, service->name));
        return;
    }
}
