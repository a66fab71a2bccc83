/* The part of review.h that draws conclusions: history, findings and state. */
#include "model/reconcile.h"
#include "model/history/timeline_update.h"
#include "model/rules/rules.h"

static Time stale_since(const Workload *workload)
{
    const Resource *const resources[] = {workload->own_kind->resource, workload->kind->resource,
                                         workload->own_kind->revisions, &resource_pods};
    Time since = 0;
    for (guint i = 0; i < G_N_ELEMENTS(resources); i++) {
        const Source *source = store_source(workload->store, resources[i], workload->namespace);
        if (source && source->listed && source->since && (!since || source->since < since))
            since = source->since;
    }
    return since;
}

static bool is_stalled(const Inquiry *inquiry)
{
    EACH (const Finding, finding, inquiry->raised)
        if (finding_type(finding->code)->stalls)
            return true;
    return false;
}

/* Whether the pods that are missing are merely on their way up. */
static bool is_starting(Inquiry *inquiry, const Side *side)
{
    if (!workload_knows_pods(inquiry->workload, side))
        return !side->controller->complete;
    EACH (const Cohort, cohort, side->cohorts)
        EACH (const Pod, pod, cohort->pods)
            if (pod_is_active(pod) && pod->state != POD_READY &&
                !rules_pod_is_starting(inquiry, cohort, pod))
                return false;
    return !is_stalled(inquiry) && !inquiry_raised(inquiry, FINDING_OUTAGE);
}

static WorkloadState state_of(Inquiry *inquiry)
{
    const Workload *workload = inquiry->workload;
    const Side *side = workload->serving;
    const Counts *counts = &side->counts;
    if (workload->deleted)
        return STATE_DOWN;
    bool short_of_pods = counts->ready < counts->desired;
    bool starting = short_of_pods && is_starting(inquiry, side);
    if (counts->desired > 0 && !counts->ready && (!starting || rules_rollout_stopped_pods(side)))
        return STATE_DOWN;
    if (workload->paused)
        return STATE_PAUSED;
    if (!side->controller->complete)
        return is_stalled(inquiry) ? STATE_STUCK : STATE_ROLLING;
    if ((short_of_pods && !starting) || inquiry_raised(inquiry, FINDING_NO_ENDPOINTS))
        return STATE_DEGRADED;
    if (counts->available < counts->desired || (workload->canary && workload->canary->running))
        return is_stalled(inquiry) ? STATE_STUCK : STATE_ROLLING;
    return counts->desired ? STATE_HEALTHY : STATE_IDLE;
}

static void note_outcome(const Inquiry *inquiry, const Side *side)
{
    const Counts *counts = &side->counts;
    Rollout *rollout =
        side->current ? history_rollout(side->controller->history, side->current->revision->number)
                      : NULL;
    if (!rollout || !counts->desired)
        return;
    if (side->controller->complete && counts->available >= counts->desired &&
        counts->updated_ready >= counts->desired) {
        rollout->completed = true;
        rollout->failed = false;
    } else if (rules_pods_in_trouble(side->current) ||
               (is_stalled(inquiry) && side->current->ready < counts->desired)) {
        rollout->failed = true;
    }
}

static const Finding *standing(const GPtrArray *findings, FindingCode code)
{
    EACH (const Finding, finding, findings)
        if (finding->code == code && !finding->faded)
            return finding;
    return NULL;
}

static void tell_finding(Workload *workload, EntryType type, const Finding *finding, Time time)
{
    char *summary = type == ENTRY_FINDING
                        ? g_strdup(finding->summary)
                        : g_strconcat("cleared: ", finding_type(finding->code)->title, NULL);
    g_autoptr(Entry) entry =
        entry_new(type, time, (Author){ACTOR_SELF, finding->certainty}, summary);
    entry->code = finding_type(finding->code)->code;
    entry->severity = finding->severity;
    workload_tell(workload, entry);
}

static void show(Workload *workload, char **text)
{
    g_autofree char *with_tokens = *text;
    *text = labels_show(workload->labels, with_tokens ? with_tokens : "", NULL);
}

static void adopt_findings(Workload *workload, GPtrArray *raised, Time now)
{
    g_ptr_array_sort(raised, finding_compare);
    EACH (const Finding, old, workload->findings)
        if (!old->faded && !standing(raised, old->code))
            tell_finding(workload, ENTRY_CLEARED, old, now);
    g_autoptr(GPtrArray) before = workload->findings;
    workload->findings = g_ptr_array_ref(raised);
    EACH (Finding, finding, raised) {
        show(workload, &finding->summary);
        show(workload, &finding->advice);
        for (guint i = 0; i < finding->evidence->len; i++)
            show(workload, (char **)&finding->evidence->pdata[i]);
        const Finding *old = standing(before, finding->code);
        if (!finding->faded && (!old || old->severity != finding->severity))
            tell_finding(workload, ENTRY_FINDING, finding, workload->told ? now : finding->since);
    }
}

static void find_last_change(Workload *workload)
{
    const Side *serving = workload->serving;
    const Cohort *newest = each_last(serving->cohorts);
    workload->revision = MAX(serving->controller->revision, newest ? newest->revision->number : 0);
    workload->last_change = NULL;
    EACH (const Side, side, workload->sides) {
        const Rollout *rollout = each_last(side->controller->history->rollouts);
        if (rollout && (!workload->last_change || rollout->time > workload->last_change->time))
            workload->last_change = rollout;
    }
}

Time review_judge(Workload *workload, Time now, bool whole)
{
    if (workload->host || !workload->edited)
        return 0;
    if (whole && !workload->deleted)
        narrate(workload, now);
    find_last_change(workload);

    /* A pod that was starting when the connection broke has not been starting ever since. */
    workload->stale_since = stale_since(workload);
    g_autoptr(GPtrArray) raised = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    Inquiry inquiry = {workload, store_options(workload->store), now, .raised = raised};
    if (workload->stale_since)
        inquiry.now = MIN(now, MAX(workload->stale_since, workload->judged));
    workload->judged = inquiry.now;

    if (whole)
        rules_apply(&inquiry);
    workload->state = state_of(&inquiry);
    if (whole) {
        if (workload->kind->examine && !workload->deleted)
            workload->kind->examine(&inquiry);
        EACH (const Side, side, workload->sides)
            note_outcome(&inquiry, side);
        adopt_findings(workload, raised, now);
        workload->told = true;
    }
    g_clear_pointer(&inquiry.scratch, g_string_chunk_free);
    return workload->stale_since || !whole ? 0 : inquiry.wake;
}
