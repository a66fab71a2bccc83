/* Whether it really serves. */
#include <string.h>

#include "model/rules/rules.h"

/* One release writes its Service and its workload within this many seconds. */
enum { SAME_RELEASE = 5 };

/* When the counts that were watched last came to "some wanted, none ready"; or 0. */
static Time watched_fall(const History *history)
{
    Time since = 0;
    for (guint i = history->samples->len; i > 0; i--) {
        const Sample *sample = &g_array_index(history->samples, Sample, i - 1);
        if (sample->ready || !sample->desired)
            return since;
        since = sample->time;
    }
    return 0;
}

/* With no pod to date it by, the last thing that the controller did. */
static Time last_stirring(const Side *side)
{
    const Rollout *newest = each_last(side->controller->history->rollouts);
    Time last = MAX(side->controller->object.created, newest ? newest->time : 0);
    EACH (const Cohort, cohort, side->cohorts) {
        last = MAX(last, MAX(cohort->revision->written, cohort->revision->reported));
        EACH (const Pod, pod, cohort->pods)
            last = MAX(last, pod->deleted);
    }
    Time fall = watched_fall(side->controller->history);
    return fall ? fall : last;
}

/* When the outage began; 0 if there is none, or if pods that are starting may still end it. */
static Time outage_since(Inquiry *inquiry, const Side *side, int *pods)
{
    Time lost = 0, oldest = 0;
    bool hope = false;
    EACH (const Cohort, cohort, side->cohorts) {
        EACH (const Pod, pod, cohort->pods) {
            if (pod->state == POD_READY)
                return 0;
            if (!pod_is_active(pod))
                continue;
            ++*pods;
            if (pod_was_ready(pod))
                lost = MAX(lost, pod->ready_changed);
            else
                oldest = oldest ? MIN(oldest, pod->object.created) : pod->object.created;
            hope |= rules_pod_is_starting(inquiry, cohort, pod);
        }
    }
    if (!*pods)
        return !side->counts.ready && inquiry_due(inquiry, last_stirring(side))
                   ? last_stirring(side)
                   : 0;
    if (lost)
        return !side->counts.ready || inquiry_due(inquiry, lost) ? lost : 0;
    return !hope && inquiry_due(inquiry, oldest) ? oldest : 0;
}

void rule_outage(Inquiry *inquiry, const Side *side)
{
    int pods = 0, desired = side->counts.desired;
    Time since = desired > 0 ? outage_since(inquiry, side, &pods) : 0;
    if (!since)
        return;
    Finding *finding = inquiry_raise(inquiry, FINDING_OUTAGE, since,
                                     "Not serving: %d pod%s wanted, and none is ready", desired,
                                     desired == 1 ? " is" : "s are");
    if (workload_knows_pods(inquiry->workload, side))
        finding_evidence(finding, "%d pod%s, none of them ready", pods, text_plural(pods));
    finding_evidence(finding, "its status counts %d ready and %d available", side->counts.ready,
                     side->counts.available);
    finding_advise(finding, "See what happened to its pods: `%s`.%s",
                   inquiry_action(inquiry, "timeline"), rules_way_back(inquiry));
}

static const Field *unmet_pair(const Service *service, const Template *template)
{
    EACH_FIELD (field, service->selector)
        if (mask_differs(field->value, fields_get(template->fields, field->path)))
            return field;
    return NULL;
}

/* The revision from which the Service selected nothing, if it had been there to select the one
 * before. A Service made or repointed later was never this workload's. */
static const Rollout *lost_with(const Service *service, const History *history)
{
    EACH_REVERSED (const Rollout, rollout, history->rollouts) {
        if (!rollout->previous || unmet_pair(service, rollout->previous))
            continue;
        return unmet_pair(service, rollout->template) &&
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
        const Field *pair = service->hash ? NULL : unmet_pair(service, template);
        const Rollout *rollout = pair ? lost_with(service, side->controller->history) : NULL;
        if (!rollout)
            continue;
        /* While old pods serve, the release may still be about to change the selector too. */
        if (endpoint->ready > 0 &&
            !inquiry_past(inquiry, rollout->time + MIN(SAME_RELEASE, inquiry->options->grace)))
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

void rule_waiting_min_ready(Inquiry *inquiry, const Side *side)
{
    int hold = side->controller->min_ready_seconds,
        waiting = side->counts.ready - side->counts.available;
    if (hold <= 0 || waiting <= 0)
        return;
    Time since = 0;
    EACH (const Cohort, cohort, side->cohorts)
        EACH (const Pod, pod, cohort->pods)
            if (pod->state == POD_READY)
                since = MAX(since, pod->ready_changed);
    g_autoptr(GString) summary = g_string_new(NULL);
    g_string_printf(summary, "%d pod%s ready but not yet available", waiting,
                    waiting == 1 ? " is" : "s are");
    gint64 left = since + hold - inquiry->now;
    if (since && left > 0) {
        g_string_append_printf(summary, ": %s to go", text_span(left).text);
        inquiry_past(inquiry,
                     inquiry->now + (left > (gint64)2 * MINUTE ? 30 : 2)); /* To count down. */
    }
    Finding *finding = inquiry_raise(inquiry, FINDING_WAITING_MIN_READY,
                                     since ? since : inquiry->now, "%s", summary->str);
    finding_evidence(finding, "minReadySeconds is %d", hold);
    finding_advise(finding,
                   "Nothing to do: they already get traffic, and only the rollout waits. To wait "
                   "with it: `%s`.",
                   inquiry_action(inquiry, "wait"));
}

/* The first "name=build" in `one` whose container has another build in `other`. */
static char *differing_build(const char *one, const char *other)
{
    g_auto(GStrv) mine = g_strsplit(one, " ", -1);
    g_auto(GStrv) theirs = g_strsplit(other, " ", -1);
    for (char **a = mine; *a; a++) {
        for (char **b = theirs; *b; b++) {
            /* Runtimes spell the repository in their own ways; the digest is the build. */
            const char *my_digest = strstr(*a, "sha256:"), *their_digest = strstr(*b, "sha256:");
            if (!strncmp(*a, *b, strcspn(*a, "=") + 1) && my_digest && their_digest &&
                !g_str_equal(my_digest, their_digest))
                return g_strdup(*a);
        }
    }
    return NULL;
}

static void raise_mixed(Inquiry *inquiry, const Side *side, const Pod *one, const Pod *other)
{
    g_autofree char *mine = differing_build(one->builds, other->builds);
    g_autofree char *theirs = differing_build(other->builds, one->builds);
    if (!mine || !theirs)
        return;
    Finding *finding = inquiry_raise(
        inquiry, FINDING_MIXED_IMAGES, MAX(one->object.created, other->object.created),
        "Pods of revision %d run different builds of one tag, in container %.*s",
        side->current->revision->number, (int)strcspn(mine, "="), mine);
    finding_evidence(finding, "pod %s runs %s", one->object.name, strchr(mine, '=') + 1);
    finding_evidence(finding, "pod %s runs %s", other->object.name, strchr(theirs, '=') + 1);
    finding_advise(finding,
                   "The tag was pushed again. Deploy by digest or by tags that never move; with "
                   "imagePullPolicy: Always, this brings all pods to one build: %s.",
                   rules_rolling_action(inquiry, "redeploy"));
}

void rule_mixed_images(Inquiry *inquiry, const Side *side)
{
    const Pod *first = NULL;
    EACH (const Pod, pod, side_new_pods(side)) {
        if (!pod->builds || !pod_is_active(pod) || inquiry_raised(inquiry, FINDING_MIXED_IMAGES))
            continue;
        first = first ? first : pod;
        if (pod->builds != first->builds)
            raise_mixed(inquiry, side, first, pod);
    }
}
