#include "model/reconcile.h"

#include "model/diagnosis/calls.h"
#include "model/faults/logs.h"
#include "model/faults/pod_problem.h"
#include "model/faults/reader.h"
#include "model/journal/disruptions.h"
#include "model/journal/timeline.h"
#include "model/kinds/owner.h"
#include "model/workload/evidence.h"
#include "model/workload/workload_private.h"

/* A workload outlives its row by this long, for whoever is reading its log. */
enum { RETIRED_FOR = 10 * MINUTE };

static Time stale_since(const Workload *workload)
{
    const Resource *const resources[] = {
        workload_private(workload)->own_kind->resource, workload->kind->resource,
        workload_private(workload)->own_kind->revisions, &resource_pods};
    Time since = 0;
    for (guint i = 0; i < G_N_ELEMENTS(resources); i++) {
        const Source *source = workload_source(workload, resources[i]);
        if (source && source->listed && source->since && (!since || source->since < since))
            since = source->since;
    }
    return since;
}

/* Failing pods of a canary leave the side that serves as it was. */
static bool is_degraded(const DetectContext *context)
{
    bool one_side = context->workload->edited == context->workload->serving;
    EACH (const Finding, finding, context->raised)
        if (finding_is(finding->code, TRAIT_DEGRADES) &&
            (one_side || !finding_is(finding->code, TRAIT_STALLS)))
            return true;
    return false;
}

/* Whether every unready pod is merely starting. */
static bool is_starting(DetectContext *context, const Side *side)
{
    if (!workload_knows_pods(context->workload, side))
        return !side->object->complete;
    EACH (const RevisionPods, revision, side->revisions)
        EACH (const Pod, pod, revision->pods)
            if (pod_is_active(pod) && pod->state != POD_READY &&
                !pod_is_starting(context, side, revision, pod) &&
                !pod_is_winding_down(context, pod))
                return false;
    return !findings_have(context, TRAIT_STALLS) &&
           !findings_find_active(context->raised, FINDING_OUTAGE);
}

static WorkloadState state_of(DetectContext *context)
{
    const Workload *workload = context->workload;
    const Side *side = workload->serving;
    const Counts *counts = &side->counts;
    if (workload->kind->runs_jobs)
        return jobs_state(context);
    if (workload->deleted ||
        (workload->kind->pods_only && findings_find_active(context->raised, FINDING_JOB_FAILED)))
        return STATE_DOWN;
    bool short_of_pods = counts->ready < counts->desired;
    bool starting = short_of_pods && is_starting(context, side);
    bool unserved = counts->desired > 0 && (!starting || side_rollout_stopped_pods(side));
    if (!counts->ready && (unserved || findings_find_active(context->raised, FINDING_OUTAGE)))
        return STATE_DOWN;
    if (workload->paused && side->object->paused)
        return STATE_PAUSED;
    bool complete = side->object->complete;
    if (complete && ((short_of_pods && !starting) || is_degraded(context)))
        return STATE_DEGRADED;
    bool rolling = !complete || counts->available < counts->desired ||
                   (workload->canary && workload->canary->running);
    if (rolling && findings_have(context, TRAIT_STALLS))
        return STATE_STUCK;
    /* A suspended canary, or pods that wait for someone to delete them. */
    if (workload->canary ? workload->paused
                         : !complete && findings_find_active(context->raised, FINDING_PAUSED))
        return STATE_PAUSED;
    if (findings_have(context, TRAIT_HALTS))
        return STATE_STUCK;
    if (rolling || workload->recovering_pods || workload->verdict == VERDICT_PENDING)
        return STATE_ROLLING;
    return counts->desired ? STATE_HEALTHY : STATE_IDLE;
}

/* Such pods can all be ready for a moment, which must not count as a completed rollout. */
static bool has_restarting_pods(const DetectContext *context, int revision)
{
    EACH (const Finding, finding, context->raised)
        if (finding->revision == revision && finding_is(finding->code, TRAIT_STALLS) &&
            finding_is(finding->code, TRAIT_DEGRADES))
            return true;
    return false;
}

static void record_result(DetectContext *context, const Side *side)
{
    const Counts *counts = &side->counts;
    RevisionRecord *record =
        side->current ? history_record(side->object->history, side->current->object->number) : NULL;
    if (!record || !counts->desired || !side->kind->rolls_out)
        return;
    if (has_restarting_pods(context, record->number)) {
        record->failed = true;
    } else if (side->object->complete && counts->available >= counts->desired &&
               counts->updated_ready >= counts->desired &&
               (record->completed || !side_recovering_pods(context, side))) {
        record->completed = true;
        record->failed = false;
    } else if (revision_has_failing_pods(side->current) ||
               (findings_have(context, TRAIT_STALLS) && side->current->ready < counts->desired)) {
        record->failed = true;
    }
}

/* An entry stays as written, so it leaves out the count and the countdown of waiting pods, which
 * change within a second. */
static char *lasting_summary(const Workload *workload, const Finding *finding)
{
    if (finding->code != FINDING_WAITING_MIN_READY)
        return g_strdup(finding->summary);
    return g_strdup_printf("ready pods wait %s to count as available",
                           text_span(workload->serving->object->min_ready_seconds).text);
}

static void add_finding_entry(Workload *workload, EntryType type, const Finding *finding, Time time)
{
    char *summary = type == ENTRY_FINDING
                        ? lasting_summary(workload, finding)
                        : g_strconcat("cleared: ", finding_type(finding->code)->title, NULL);
    Entry *entry = entry_new(type, time, (Author){ACTOR_SELF, finding->certainty}, summary);
    entry->code = finding_type(finding->code)->code;
    entry->severity = finding->severity;
    timeline_add(workload, entry);
}

static void replace_tokens(Workload *workload, char **text)
{
    g_autofree char *with_tokens = *text;
    *text = digest_aliases_show(workload->aliases, with_tokens ? with_tokens : "", NULL);
}

/* A fault that is no longer seen has ended only if what showed it can still be read. */
static bool is_unproven(const Workload *workload, const Finding *gone)
{
    const char *sources = finding_type(gone->code)->rests_on;
    return gone->severity >= SEVERITY_WARNING &&
           workload_doubt(workload, &(AllClear){sources ? sources : "", .observed = true}).why;
}

/* Notes each finding that has cleared, and moves to `raised` those that are not known to have. */
static void clear_findings(Workload *workload, GPtrArray *before, GPtrArray *raised, Time now)
{
    EACH (Finding, old, before) {
        if (old->aged || findings_find_active(raised, old->code))
            continue;
        if (!is_unproven(workload, old)) {
            add_finding_entry(workload, ENTRY_CLEARED, old, now);
            continue;
        }
        EACH_REVERSED (Finding, aged, raised)
            if (aged->code == old->code)
                g_ptr_array_remove(raised, aged);
        g_ptr_array_add(raised, finding_copy(old));
    }
}

/* A later change of the same kind has a later time, and so counts again. */
static void keep_acknowledged(const GPtrArray *before, const GPtrArray *raised)
{
    EACH (const Finding, old, before)
        EACH (Finding, finding, old->acknowledged ? raised : NULL)
            if (finding->code == old->code && finding->since <= old->since &&
                finding_is_past_warning(finding))
                finding->acknowledged = finding->aged = true;
}

static void replace_findings(Workload *workload, GPtrArray *raised, Time now)
{
    g_autoptr(GPtrArray) before = g_ptr_array_ref(workload->findings);
    keep_acknowledged(before, raised);
    clear_findings(workload, before, raised, now);
    g_ptr_array_sort(raised, finding_compare);
    g_ptr_array_unref(workload->findings);
    workload->findings = g_ptr_array_ref(raised);
    EACH (Finding, finding, raised) {
        replace_tokens(workload, &finding->summary);
        if (finding->reason)
            replace_tokens(workload, &finding->reason);
        if (finding->advice)
            replace_tokens(workload, &finding->advice);
        for (guint i = 0; i < finding->evidence->len; i++)
            replace_tokens(workload, (char **)&finding->evidence->pdata[i]);
        const Finding *old = findings_find_active(before, finding->code);
        if (!finding->aged && (!old || old->severity != finding->severity))
            add_finding_entry(workload, ENTRY_FINDING, finding,
                              workload->evaluated ? now : finding->since);
    }
}

static void find_last_change(Workload *workload)
{
    const Side *edited = workload->edited;
    const RevisionPods *newest = each_last(edited->revisions);
    workload->revision = MAX(edited->object->revision, newest ? newest->object->number : 0);
    if (!workload->kind->rolls_out)
        workload->revision = 0; /* The numbers of runs mean nothing to the cluster. */
    workload->last_change = NULL;
    EACH (const Side, side, workload->sides) {
        const RevisionRecord *record = each_last(side->object->history->records);
        if (record && (!workload->last_change || record->time > workload->last_change->time))
            workload->last_change = record;
    }
}

/* Sets `retired`. The workload is removed once it is retired and asks for no further evaluation. */
static void check_row(DetectContext *context)
{
    const Workload *workload = context->workload;
    WorkloadPrivate *internal = workload_private(workload);
    Time until = workload_row_until(internal->store, internal->own_kind, workload->edited->object);
    if (workload->kind->pods_only)
        until = owner_has_row(workload) ? G_MAXINT64 : 0;
    if (until == G_MAXINT64 || !context_time_is_past(context, until))
        internal->retired = 0;
    else if (!internal->retired)
        internal->retired = context->now;
    if (internal->retired)
        context_wake_at(context, internal->retired + RETIRED_FOR + 1);
}

Time workload_evaluate(Workload *workload, Time now, bool loaded, Focus *focus)
{
    if (workload_private(workload)->parent || !workload->edited) {
        calls_forget(workload);
        return 0;
    }
    Time wake = 0;
    loaded = loaded && focus_includes(focus, workload);
    if (loaded && workload->kind->runs_jobs) {
        runs_update(workload, now);
    } else if (loaded && !workload->deleted && !workload_private(workload)->retired) {
        timeline_update(workload, now);
        wake = disruptions_update(workload, now);
    }
    find_last_change(workload);

    /* The detectors' clock stops while a source is stale. Otherwise a pod that was starting when
     * the connection broke would seem to be stuck. */
    workload->stale_since = stale_since(workload);
    g_autoptr(GPtrArray) raised = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    DetectContext context = {workload, store_options(workload_store(workload)), now, wake, raised};
    if (workload->stale_since)
        context.now =
            MIN(now, MAX(workload->stale_since, workload_private(workload)->evaluated_at));
    workload_private(workload)->evaluated_at = context.now;

    if (loaded) {
        log_samples_update(&context);
        detect_findings(&context);
    } else {
        readers_ask_helm(workload);
    }
    workload->recovering_pods = 0;
    EACH (const Side, side, workload->sides)
        workload->recovering_pods += side_recovering_pods(&context, side);
    workload->state = state_of(&context);
    loaded = loaded && focus_admits(focus, workload, raised);
    workload_private(workload)->unjudged = !loaded;
    if (loaded) {
        EACH (const Side, side, workload->sides)
            record_result(&context, side);
        calls_explain(&context);
        log_samples_conclude(&context);
        replace_findings(workload, raised, now);
        pod_samples_update(workload, now);
        check_row(&context);
        workload->evaluated = true;
    }
    workload->in_doubt = workload_doubt(workload, &all_clear_well).why;
    g_clear_pointer(&context.scratch, g_string_chunk_free);
    return workload->stale_since || !loaded ? 0 : context.wake;
}
