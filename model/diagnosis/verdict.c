#include "model/diagnosis/verdict.h"

#include <string.h>

#include "model/diagnosis/episodes.h"
#include "model/objects/job.h"
#include "model/workload/services.h"

enum {
    /* How long to wait for a new template's revision, which shows who wrote the template. */
    ATTRIBUTION_SECONDS = 5,
    RESTART_PAUSE_SECONDS = 3,
};

/* Whether a condition holds, and the `clock` since which it has. */
typedef struct {
    bool holds;
    gint64 clock;
} ConditionTimer;

struct Gate {
    GateRules rules;
    Template *template;
    History *job; /* A Job's history, which outlives the Job; NULL for other kinds. */
    bool mentioned[FINDING_COUNT];
    bool told_of_logs;
    Time forgiven_until; /* A fault that had ended by then does not count towards the grace. */
    int restarts;
    ConditionTimer steady;
    ConditionTimer loading;
    ConditionTimer paused;
    ConditionTimer replaced;
    gint64 resume_at;
    const Kind *kind;  /* The workload's kind at the start. */
    bool wanted_pods;  /* Replicas were above zero at some time since the start. */
    bool proved_ready; /* While last above zero, all pods were ready with no restart. */
};

/* The template may be in another object, as with an Argo Rollout's workloadRef. */
static Template *template_of(const Workload *workload)
{
    EACH (const Side, side, workload->sides)
        if (template_image(side->object->template))
            return side->object->template;
    return workload->edited->object->template;
}

Gate *gate_new(const Workload *workload, const GateRules *rules)
{
    Gate *gate = BOXED(Gate, *rules, template_ref(template_of(workload)), .kind = workload->kind);
    if (workload->kind->runs_jobs)
        gate->job = history_ref(workload->edited->object->history);
    return gate;
}

void gate_free(Gate *gate)
{
    template_unref(gate->template);
    g_clear_pointer(&gate->job, history_unref);
    g_free(gate->rules.last_line);
    g_free(gate);
}

static bool has_lasted(ConditionTimer *timer, bool holds, gint64 clock, gint64 seconds)
{
    if (!holds || !timer->holds)
        *timer = (ConditionTimer){holds, clock};
    return holds && clock - timer->clock >= seconds * G_USEC_PER_SEC;
}

void gate_report(GateRules *rules, char *line, const Finding *finding)
{
    if (g_strcmp0(line, rules->last_line))
        rules->report(line, finding, rules->data);
    g_free(rules->last_line);
    rules->last_line = line;
}

/* Reports a line of progress, and returns `state`. */
G_GNUC_PRINTF(4, 5)
static GateState report(Gate *gate, GateState state, const Finding *finding, const char *format,
                        ...)
{
    FORMATTED(text, format);
    gate_report(&gate->rules, g_steal_pointer(&text), finding);
    return state;
}

static int current_number(const Side *side)
{
    return side->current ? side->current->object->number : 0;
}

/* Returns the newest revision if that revision is for `template`. A custom resource's template
 * lacks the defaults that its revision has, so there the controller's status is trusted. */
static const RevisionRecord *revision_of(const Side *side, const Template *template)
{
    const WorkloadObject *object = side->object;
    const RevisionRecord *record = each_last(object->history->records);
    if (!record || template_equal(record->template, template))
        return record;
    bool observed = object->observed && object->template == template;
    return observed && record->number == current_number(side) ? record : NULL;
}

/* Whether the revision undoes a restart. A reloader that restores an earlier stamp does not
 * count. */
static bool undoes(const RevisionRecord *record, const Actors *actors)
{
    return record && record->returns_to &&
           actors_role(actors, record->author.actor) != ROLE_RELOADER;
}

/* Returns GATE_OPEN if the awaited template is still current, apart from restart stamps. */
static GateState follow(Gate *gate, const Workload *workload, Time now, gint64 clock)
{
    Template *template = template_of(workload);
    bool replaced = !template_equal(gate->template, template);
    bool overdue = has_lasted(&gate->replaced, replaced, clock, ATTRIBUTION_SECONDS);
    if (!replaced)
        return GATE_OPEN;

    gate->steady.holds = false;
    const RevisionRecord *record = revision_of(workload->edited, template);
    if (!record && !overdue)
        return GATE_PENDING;

    const char *actor = record ? record->author.actor : ACTOR_UNKNOWN;
    const char *who = g_str_equal(actor, ACTOR_UNKNOWN) ? "someone" : actor;
    const Actors *actors = workload_actors(workload);
    if (template_equal_but_stamps(gate->template, template, actors) && !undoes(record, actors)) {
        template_unref(gate->template);
        gate->template = template_ref(template);
        gate->replaced.holds = false;
        memset(gate->mentioned, 0, sizeof gate->mentioned);
        gate->forgiven_until = now;
        return report(
            gate, GATE_OPEN, NULL,
            "%s changed a restart stamp, which starts a second rollout; following that one", who);
    }
    if (!record)
        return report(gate, GATE_FAILED, NULL, "failed: someone replaced the template");
    if (record->returns_to)
        return report(gate, GATE_FAILED, NULL, "failed: %s rolled it back to revision %d (%s)", who,
                      record->returns_to, record->summary);
    return report(gate, GATE_FAILED, NULL, "failed: %s replaced it with revision %d (%s)", who,
                  record->number, record->summary);
}

/* The side whose pods run the awaited change: a canary's own, until it is promoted. */
static const Side *deciding_side(const Workload *workload)
{
    return workload->verdict == VERDICT_PROMOTED ? workload->serving : workload->edited;
}

/* Whether the finding is about the awaited change, and not about an older revision's pods. */
static bool is_own(const Workload *workload, const Finding *finding)
{
    const Side *side = deciding_side(workload);
    if (!finding || finding->aged || !side->object->observed)
        return false;
    return finding->revision ? finding->revision == current_number(side)
                             : finding_is(finding->code, TRAIT_STALLS);
}

/* When the fault first showed for the awaited revision. Its earlier episodes count, since a crash
 * loop comes and goes. */
static Time own_since(const Gate *gate, const Workload *workload, const Finding *finding)
{
    const Side *side = deciding_side(workload);
    const RevisionRecord *record = history_record(side->object->history, current_number(side));
    Time deployed = record ? record->time : 0, since = finding->since;
    EACH (const Episode, episode, workload_episodes(workload))
        if (episode->finding->code == finding->code && is_own(workload, episode->finding) &&
            (!episode->ended || episode->ended > MAX(deployed, gate->forgiven_until)))
            since = MIN(since, episode->since);
    return MAX(since, deployed);
}

static bool is_ignored(const Gate *gate, const Finding *finding)
{
    return gate->rules.ignored[finding->code];
}

static const Finding *fatal_finding(const Gate *gate, const Workload *workload, Time now)
{
    EACH (const Finding, finding, workload->findings) {
        /* An unschedulable pod may yet get a new node, however late the rollout is. */
        bool awaits_node =
            finding->code == FINDING_DEADLINE_EXCEEDED &&
            is_own(workload, findings_find_active(workload->findings, FINDING_UNSCHEDULABLE));
        if (finding_is(finding->code, TRAIT_ENDS_WAIT) && finding->severity == SEVERITY_ERROR &&
            is_own(workload, finding) && !awaits_node && !is_ignored(gate, finding) &&
            (finding_is(finding->code, TRAIT_HAS_LASTED) ||
             now - own_since(gate, workload, finding) >= gate->rules.grace))
            return finding;
    }
    return NULL;
}

/* Findings of an older revision are left out, since they would be read as this revision's. A pause
 * is harmless, but is mentioned because it explains a long wait. */
static bool is_worth_mention(const Workload *workload, const Finding *finding)
{
    if (finding->aged || (finding->revision && !is_own(workload, finding)))
        return false;
    return finding->severity >= SEVERITY_WARNING || finding->code == FINDING_PAUSED;
}

static void mention_findings(Gate *gate, const Workload *workload)
{
    EACH (const Finding, finding, workload->findings) {
        if (gate->mentioned[finding->code] || !is_worth_mention(workload, finding))
            continue;
        gate->mentioned[finding->code] = true;
        g_autofree char *line =
            g_strdup_printf("%s %s: %s", severity_name(finding->severity),
                            finding_type(finding->code)->code, finding->summary);
        gate->rules.report(line, NULL, gate->rules.data);
    }
}

/* Says once what the logs showed, so that a success does not claim more than was seen. */
static void mention_logs(Gate *gate, const Workload *workload)
{
    const LogComparison *logs = workload->logs;
    if (!gate->rules.tells_of_logs || gate->told_of_logs || !logs || !logs->of_rollout ||
        logs->verdict == LOGS_WORSE)
        return;
    gate->told_of_logs = true;
    g_autofree char *line =
        logs->unknown ? g_strconcat("logs were not compared: ", logs->unknown, NULL)
                      : g_strdup_printf("logs are no worse: %s of the lines are errors, against %s",
                                        log_tally_share(&logs->new_tally).text,
                                        log_tally_share(&logs->old_tally).text);
    gate->rules.report(line, NULL, gate->rules.data);
}

/* Whether restarts or losses of readiness have risen. A container can crash and be ready again
 * between two evaluations. */
static bool restarted(Gate *gate, const Side *side)
{
    int before = gate->restarts;
    gate->restarts = 0;
    EACH (const Pod, pod, side_new_pods(side))
        gate->restarts += pod->restarts + pod->readiness_losses;
    return gate->restarts > before;
}

static bool is_steady(const Side *side)
{
    const Counts *counts = &side->counts;
    /* Behind a StatefulSet's partition, fewer are updated than are wanted. */
    bool pods_agree = !side->current || side->current->ready < 0 ||
                      side->current->ready >= MIN(counts->updated, counts->desired);
    return side->object->observed && side->object->complete && pods_agree &&
           counts->ready >= counts->desired && counts->available >= counts->desired;
}

/* Whether pods that are ready now are known to crash or be evicted again, or get no traffic. The
 * Services are read directly, because their findings wait for the grace period. */
static bool ready_is_not_enough(const Gate *gate, const Workload *workload, const Side *side)
{
    EACH (const Finding, finding, workload->findings)
        if (is_own(workload, finding) && !is_ignored(gate, finding) &&
            (finding_is(finding->code, TRAIT_RECURS | TRAIT_HAS_LASTED) ||
             finding->code == FINDING_NO_ENDPOINTS))
            return true;
    const ServicePort *port = services_port_mismatch(workload, side).port;
    return (port && port->target_is_name && !gate->rules.ignored[FINDING_PORT_MISMATCH]) ||
           (services_selecting_nothing(workload) && !gate->rules.ignored[FINDING_NO_ENDPOINTS]);
}

static GateState report_progress(Gate *gate, const Workload *workload)
{
    const CanaryProgress *canary = workload->canary;
    const Side *side = deciding_side(workload);
    const Counts *counts = &side->counts;
    g_autoptr(GString) line = g_string_new(NULL);

    if (!side->object->observed)
        return report(gate, GATE_PENDING, NULL, "waiting for the controller to see the change");
    if (current_number(side))
        g_string_append_printf(line, "revision %d: ", current_number(side));
    g_string_append_printf(line, "%d of %d pods updated", counts->updated, counts->desired);
    if (counts->updated_ready >= 0)
        g_string_append_printf(line, ", %d of them ready", counts->updated_ready);
    if (counts->total > counts->updated)
        g_string_append_printf(line, ", %d old", counts->total - counts->updated);
    g_string_append_printf(line, "; %d available", counts->available);
    if (workload->paused)
        g_string_append(line, "; paused");
    if (workload->verdict == VERDICT_PENDING && canary && canary->running)
        g_string_append_printf(line, "; canary %s", canary->phase);
    else if (workload->verdict == VERDICT_PENDING)
        g_string_append(line, "; the canary has not started on this change");
    if (workload->verdict == VERDICT_PENDING && canary && canary->weight > 0)
        g_string_append_printf(line, " at %d%%", canary->weight);
    return report(gate, GATE_PENDING, NULL, "%s", line->str);
}

static GateState evaluate_unsteady(Gate *gate, const Workload *workload, Time now, gint64 clock)
{
    const Finding *fatal = fatal_finding(gate, workload, now);
    if (fatal)
        return report(gate, GATE_FAILED, fatal, "failed");

    /* A canary pauses by design. Pods that merely lost readiness need no resuming. */
    bool held = workload->paused && !workload->canary && !workload->edited->object->complete;
    if (has_lasted(&gate->paused, held, clock, gate->rules.grace))
        return report(gate, GATE_FAILED, findings_find_active(workload->findings, FINDING_PAUSED),
                      "failed: it is paused, and cannot finish until it is resumed");
    mention_findings(gate, workload);
    return report_progress(gate, workload);
}

static bool was_scaled_by_autoscaler(const Workload *workload)
{
    const Actors *actors = workload_actors(workload);
    EACH_REVERSED (const Edit, edit, workload->serving->object->history->edits)
        if (g_str_equal(edit->change.path, FIELD_REPLICAS))
            return actors_role(actors, edit->author.actor) == ROLE_AUTOSCALER;
    return false;
}

/* Whether a workload that is at zero was scaled down in the middle of its last rollout. Only then
 * does the controller write to an old ReplicaSet at the same time as to the newest. */
static bool was_stopped_midway(const Side *side)
{
    const RevisionRecord *record = history_record(side->object->history, current_number(side));
    const Revision *newest = side->current ? side->current->object : NULL;
    if (!record || !newest || newest->desired < 0 || newest->written <= record->time + 1)
        return false;
    EACH (const RevisionPods, revision, side->revisions)
        if (revision != side->current && revision->object->written >= newest->written)
            return true;
    return false;
}

/* With zero replicas, a rollout is complete at once. That is a success only if the workload was at
 * zero from the start, or if its autoscaler scaled it to zero after its pods had become ready. */
static GateState evaluate_count(Gate *gate, const Workload *workload)
{
    const Side *side = workload->serving;
    if (workload->verdict == VERDICT_PENDING)
        return GATE_OPEN;
    if (side->counts.desired) {
        gate->wanted_pods = true;
        gate->proved_ready = is_steady(side) && !gate->restarts;
        return GATE_OPEN;
    }
    const Finding *outage = findings_find_active(workload->findings, FINDING_OUTAGE);
    if (outage)
        return report(gate, GATE_FAILED, outage, "failed");
    if ((!gate->wanted_pods && !was_stopped_midway(side)) ||
        (gate->proved_ready && was_scaled_by_autoscaler(workload)))
        return GATE_OPEN;
    return report(gate, GATE_FAILED, NULL,
                  "failed: no pod is wanted any more, so this revision was not seen to stay ready");
}

/* Returns GATE_OPEN unless the workload or its canary is deleted, or is being deleted. */
static GateState evaluate_presence(Gate *gate, const Workload *workload)
{
    if (!workload || workload->deleted)
        return report(gate, GATE_FAILED, NULL, "failed: it was deleted");
    EACH (const Side, side, workload->sides)
        if (side->object->deleting)
            return report(gate, GATE_FAILED, NULL,
                          "failed: %s is being deleted, and waits for finalizer %s",
                          side->object->meta.name, side->object->finalizers);
    if (workload->kind != gate->kind && gate->kind != workload->edited->kind &&
        !workload->stale_since)
        return report(gate, GATE_FAILED, NULL, "failed: its %s is gone, and so gives no verdict",
                      gate->kind->name);
    return GATE_OPEN;
}

Doubt gate_doubt(const Gate *gate, const Workload *workload)
{
    const AllClear *all_clear = gate->rules.all_clear;
    return workload_doubt(workload, all_clear ? all_clear : &all_clear_rolled_out);
}

bool gate_is_final(const Gate *gate)
{
    const RevisionRecord *run = gate->job ? each_last(gate->job->records) : NULL;
    return run && run->completed;
}

static GateState evaluate_job(Gate *gate, const Workload *workload, Time now)
{
    if (gate_is_final(gate))
        return report(gate, GATE_OPEN, NULL, "complete");
    const RevisionRecord *run = each_last(gate->job->records);
    if (run && run->failed)
        return report(gate, GATE_FAILED,
                      workload ? findings_find_active(workload->findings, FINDING_JOB_FAILED)
                               : NULL,
                      "failed");
    if (!workload)
        return report(gate, GATE_FAILED, NULL, "failed: it was deleted before it finished");
    if (workload->stale_since)
        return report(gate, GATE_PENDING, NULL, "lost sight of it; reconnecting");
    const Finding *fatal = fatal_finding(gate, workload, now);
    if (fatal)
        return report(gate, GATE_FAILED, fatal, "failed");
    mention_findings(gate, workload);
    g_autofree char *progress = job_describe_run(workload->edited->object);
    return report(gate, GATE_PENDING, NULL, "%s", progress);
}

/* --ignore lifts the hold if it names the finding that the pods' exits would raise. */
static bool awaits_recovery(const Gate *gate, const Workload *workload)
{
    EACH (const Side, side, workload->recovering_pods ? workload->sides : NULL)
        EACH (const Pod, pod, side_new_pods(side)) {
            const ContainerExit *exit = pod->trouble->last_exit;
            if (exit &&
                !gate->rules.ignored[exit->out_of_memory ? FINDING_OOM_KILLED : FINDING_CRASH_LOOP])
                return true;
        }
    return false;
}

GateState gate_evaluate(Gate *gate, const Workload *workload, Time now, gint64 clock)
{
    if (gate->job)
        return evaluate_job(gate, workload, now);
    if (evaluate_presence(gate, workload) == GATE_FAILED)
        return GATE_FAILED;
    if (workload->stale_since) {
        gate->steady.holds = gate->paused.holds = false;
        return report(gate, GATE_PENDING, NULL, "lost sight of it; reconnecting");
    }
    GateState followed = follow(gate, workload, now, clock);
    if (followed != GATE_OPEN)
        return followed;
    if (workload->verdict == VERDICT_REJECTED)
        return report(gate, GATE_FAILED,
                      findings_find_active(workload->findings, FINDING_CANARY_FAILED),
                      "failed: the canary was rolled back");

    if (evaluate_count(gate, workload) == GATE_FAILED)
        return GATE_FAILED;
    if (clock < gate->resume_at)
        return GATE_PENDING;

    const Side *side = deciding_side(workload);
    if (restarted(gate, side))
        gate->steady.holds = false;
    bool steady = workload->verdict != VERDICT_PENDING && is_steady(side) &&
                  !ready_is_not_enough(gate, workload, side);
    Doubt missing = gate_doubt(gate, workload);
    g_autofree char *doubt = doubt_text(missing);
    bool loading = missing.source && missing.source->state == SOURCE_LOADING;
    bool loads_slowly = has_lasted(&gate->loading, loading, clock, 1);
    bool stable = has_lasted(&gate->steady, steady && !doubt, clock, gate->rules.stable_for);
    if (!steady)
        return evaluate_unsteady(gate, workload, now, clock);
    if (loading && !loads_slowly) /* Every wait starts a moment before its watches open. */
        return GATE_PENDING;
    if (doubt)
        return report(gate, GATE_PENDING, NULL, "ready, but %s", doubt);

    gate->paused.holds = false;
    mention_findings(gate, workload);
    if (awaits_recovery(gate, workload))
        return report(gate, GATE_PENDING, NULL,
                      "ready, but %d pod%s crashed repeatedly; watching whether that is over",
                      workload->recovering_pods, text_plural(workload->recovering_pods));
    int count = side->counts.desired;
    TextSpan span = text_span(gate->rules.stable_for);
    if (!stable)
        return report(gate, GATE_PENDING, NULL, "complete, with %d pod%s ready; watching for %s",
                      count, text_plural(count), span.text);
    gate->forgiven_until = now;
    mention_logs(gate, workload);
    return report(gate, GATE_OPEN, NULL, "rolled out, with %d pod%s ready for %s", count,
                  text_plural(count), span.text);
}

void gate_restart(Gate *gate, const char *why, gint64 clock)
{
    gate->steady.holds = false;
    gate->resume_at = clock + (gint64)RESTART_PAUSE_SECONDS * G_USEC_PER_SEC;
    report(gate, GATE_PENDING, NULL, "the server did not confirm that: %s", why);
}

const RevisionPods *gate_revision(const Workload *workload)
{
    return deciding_side(workload)->current;
}
