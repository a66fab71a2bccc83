#include "app/wait/gate.h"

enum {
    /* How long a new template may go without its revision, which tells who wrote it. */
    ATTRIBUTION_SECONDS = 5,
    DOUBT_SECONDS = 3,
};

/* Faults that no amount of waiting cures. A pod that is unschedulable may get a new node, a volume
 * may come free, and a probe that fails may belong to a slow start. */
static const FindingCode hopeless[] = {
    FINDING_REPLICASET_RUNAWAY, FINDING_PROMOTED_UNREADY,  FINDING_FIELD_DROPPED,
    FINDING_ROLLOUT_BLOCKED,    FINDING_CREATE_REFUSED,    FINDING_IMAGE_PULL,
    FINDING_CONFIG_MISSING,     FINDING_OOM_KILLED,        FINDING_CRASH_LOOP,
    FINDING_READINESS_FLAP,     FINDING_DEADLINE_EXCEEDED,
};

/* A state that has held since `clock`, or else does not hold. */
typedef struct {
    bool holds;
    gint64 clock;
} Spell;

struct Gate {
    GateRules rules;
    Template *template;
    char *said;
    guint64 mentioned; /* A bit for each FindingCode. */
    int restarts;
    Spell steady;
    Spell paused;
    Spell replaced;
    gint64 doubted_until;
};

G_STATIC_ASSERT(FINDING_COUNT <= 64);

/* A controller may borrow its template from another. */
static Template *template_of(const Workload *workload)
{
    EACH (const Side, side, workload->sides)
        if (template_image(side->controller->template))
            return side->controller->template;
    return workload->edited->controller->template;
}

Gate *gate_new(const Workload *workload, const GateRules *rules)
{
    Gate *gate = g_new(Gate, 1);
    *gate = (Gate){*rules, template_ref(template_of(workload))};
    return gate;
}

void gate_free(Gate *gate)
{
    template_unref(gate->template);
    g_free(gate->said);
    g_free(gate);
}

static bool has_lasted(Spell *spell, bool holds, gint64 clock, gint64 seconds)
{
    if (!holds || !spell->holds)
        *spell = (Spell){holds, clock};
    return holds && clock - spell->clock >= seconds * G_USEC_PER_SEC;
}

/* Returns `state`. */
G_GNUC_PRINTF(4, 5)
static GateState say(Gate *gate, GateState state, const Finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    if (g_strcmp0(line, gate->said))
        gate->rules.say(line, finding, gate->rules.data);
    g_free(gate->said);
    gate->said = line;
    return state;
}

static int current_number(const Side *side)
{
    return side->current ? side->current->revision->number : 0;
}

static const Finding *standing(const Workload *workload, FindingCode code)
{
    EACH (const Finding, finding, workload->findings)
        if (finding->code == code && !finding->faded)
            return finding;
    return NULL;
}

/* The newest rollout, once it is that of `template`. A custom resource's template lacks the
 * defaults that its revision's has, so there the controller's word must do. */
static const Rollout *rollout_of(const Side *side, const Template *template)
{
    const Controller *controller = side->controller;
    const Rollout *rollout = each_last(controller->history->rollouts);
    if (!rollout || template_equal(rollout->template, template))
        return rollout;
    bool vouched = controller->observed && controller->template == template;
    return vouched && rollout->number == current_number(side) ? rollout : NULL;
}

/* GATE_OPEN if the awaited template is still there, give or take a stamp. */
static GateState follow(Gate *gate, const Workload *workload, gint64 clock)
{
    Template *template = template_of(workload);
    bool replaced = !template_equal(gate->template, template);
    bool overdue = has_lasted(&gate->replaced, replaced, clock, ATTRIBUTION_SECONDS);
    if (!replaced)
        return GATE_OPEN;

    gate->steady.holds = false;
    const Rollout *rollout = rollout_of(workload->edited, template);
    if (!rollout && !overdue)
        return GATE_PENDING;

    const char *actor = rollout ? rollout->author.actor : ACTOR_UNKNOWN;
    const char *who = g_str_equal(actor, ACTOR_UNKNOWN) ? "someone" : actor;
    const Actors *actors = store_options(workload->store)->actors;
    if (template_equal_but_stamps(gate->template, template, actors)) {
        template_unref(gate->template);
        gate->template = template_ref(template);
        gate->replaced.holds = false;
        gate->mentioned = 0;
        return say(gate, GATE_OPEN, NULL,
                   "%s changed a restart stamp, which starts a second rollout; following that one",
                   who);
    }
    if (!rollout)
        return say(gate, GATE_FAILED, NULL, "failed: someone replaced the template");
    if (rollout->returns_to)
        return say(gate, GATE_FAILED, NULL, "failed: %s rolled it back to revision %d (%s)", who,
                   rollout->returns_to, rollout->summary);
    return say(gate, GATE_FAILED, NULL, "failed: %s replaced it with revision %d (%s)", who,
               rollout->number, rollout->summary);
}

/* The side whose pods run the awaited change: a canary's own, until it is promoted. */
static const Side *deciding_side(const Workload *workload)
{
    return workload->verdict == VERDICT_PROMOTED ? workload->serving : workload->edited;
}

static bool is_about_change(const Workload *workload, const Finding *finding)
{
    if (finding->faded || !deciding_side(workload)->controller->observed)
        return false;
    if (!finding->revision)
        return finding_type(finding->code)->stalls || workload->verdict == VERDICT_PROMOTED;
    return finding->revision == current_number(deciding_side(workload));
}

static const Finding *fatal_finding(const Gate *gate, const Workload *workload, Time now)
{
    for (gsize i = 0; i < G_N_ELEMENTS(hopeless); i++) {
        const Finding *finding = standing(workload, hopeless[i]);
        if (!finding || !is_about_change(workload, finding) ||
            now - finding->since < gate->rules.grace)
            continue;
        if (finding->code != FINDING_DEADLINE_EXCEEDED ||
            !standing(workload, FINDING_UNSCHEDULABLE))
            return finding;
    }
    return NULL;
}

static void mention_findings(Gate *gate, const Workload *workload)
{
    EACH (const Finding, finding, workload->findings) {
        guint64 bit = G_GUINT64_CONSTANT(1) << finding->code;
        if (finding->faded || finding->severity < SEVERITY_WARNING || gate->mentioned & bit)
            continue;
        gate->mentioned |= bit;
        g_autofree char *line =
            g_strdup_printf("%s %s: %s", severity_name(finding->severity),
                            finding_type(finding->code)->code, finding->summary);
        gate->rules.say(line, NULL, gate->rules.data);
    }
}

/* A container can crash and be ready again between two looks. */
static bool restarted(Gate *gate, const Side *side)
{
    int before = gate->restarts;
    gate->restarts = 0;
    EACH (const Pod, pod, side->current ? side->current->pods : NULL)
        gate->restarts += pod->restarts + pod->readiness_losses;
    return gate->restarts > before;
}

static bool is_steady(const Side *side)
{
    const Counts *counts = &side->counts;
    bool pods_agree =
        !side->current || side->current->ready < 0 || side->current->ready >= counts->desired;
    return side->controller->observed && side->controller->complete && pods_agree &&
           counts->ready >= counts->desired && counts->available >= counts->desired;
}

static GateState say_progress(Gate *gate, const Workload *workload)
{
    const CanaryProgress *canary = workload->canary;
    const Side *side = deciding_side(workload);
    const Counts *counts = &side->counts;
    g_autoptr(GString) line = g_string_new(NULL);

    if (!side->controller->observed)
        return say(gate, GATE_PENDING, NULL, "waiting for the controller to see the change");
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
    return say(gate, GATE_PENDING, NULL, "%s", line->str);
}

static GateState judge_unsteady(Gate *gate, const Workload *workload, Time now, gint64 clock)
{
    const Finding *fatal = fatal_finding(gate, workload, now);
    if (fatal)
        return say(gate, GATE_FAILED, fatal, "failed");

    /* A canary pauses by design. Pods that merely lost readiness need no resuming. */
    bool held = workload->paused && !workload->canary && !workload->edited->controller->complete;
    if (has_lasted(&gate->paused, held, clock, gate->rules.grace))
        return say(gate, GATE_FAILED, standing(workload, FINDING_PAUSED),
                   "failed: it is paused, and cannot finish until it is resumed");
    mention_findings(gate, workload);
    return say_progress(gate, workload);
}

GateState gate_judge(Gate *gate, const Workload *workload, Time now, gint64 clock)
{
    if (!workload)
        return say(gate, GATE_FAILED, NULL, "failed: it was deleted");
    if (workload->stale_since) {
        gate->steady.holds = gate->paused.holds = false;
        return say(gate, GATE_PENDING, NULL, "lost sight of it; reconnecting");
    }
    GateState followed = follow(gate, workload, clock);
    if (followed != GATE_OPEN)
        return followed;
    if (workload->verdict == VERDICT_REJECTED)
        return say(gate, GATE_FAILED, standing(workload, FINDING_CANARY_FAILED),
                   "failed: the canary was rolled back");

    if (clock < gate->doubted_until)
        return GATE_PENDING;

    const Side *side = deciding_side(workload);
    if (restarted(gate, side))
        gate->steady.holds = false;
    bool steady = workload->verdict != VERDICT_PENDING && is_steady(side);
    bool stable = has_lasted(&gate->steady, steady, clock, gate->rules.stable_for);
    if (!steady)
        return judge_unsteady(gate, workload, now, clock);

    gate->paused.holds = false;
    mention_findings(gate, workload);
    int count = side->counts.desired;
    if (stable)
        return say(gate, GATE_OPEN, NULL, "rolled out, with %d pod%s ready for %s", count,
                   text_plural(count), text_span(gate->rules.stable_for).text);
    return say(gate, GATE_PENDING, NULL, "complete, with %d pod%s ready; watching for %s", count,
               text_plural(count), text_span(gate->rules.stable_for).text);
}

void gate_doubt(Gate *gate, const char *why, gint64 clock)
{
    gate->steady.holds = false;
    gate->doubted_until = clock + (gint64)DOUBT_SECONDS * G_USEC_PER_SEC;
    say(gate, GATE_PENDING, NULL, "the server did not confirm that: %s", why);
}

const Cohort *gate_cohort(const Workload *workload)
{
    return deciding_side(workload)->current;
}
