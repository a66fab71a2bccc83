/* Pods that cannot start or serve, grouped by cause. */
#include <string.h>

#include "model/objects/event.h"
#include "model/objects/event_class.h"
#include "model/rules/rules.h"

enum {
    RESTARTS_BEYOND_DOUBT = 4, /* So many are no passing state, however young the pod. */
    LOSSES_BEYOND_DOUBT = 3,
    NEW_FOR = 10 * MINUTE, /* A pod that loses readiness later has not flapped; it has broken. */
    MOST_EVIDENCE = 3,
    LONGEST_GIST = 200,
};

#define CHECK_CLAIM "Check that the claim is bound, and not still attached to another node"

typedef struct {
    FindingCode code;
    const char *one;     /* What one pod does, and */
    const char *several; /* what several do. */
    const char *advice;
    const char *command; /* For kubectl, before the pod's name. */
    const char *flag;    /* Set for a command that takes the container too. */
    const char *lesson;  /* For next time, and so after the way back. */
} Trouble;

static const Trouble troubles[] = {
    {FINDING_IMAGE_PULL, "cannot pull its image", "cannot pull their image",
     "Check that the tag exists and that the pull Secret may read it", "describe pod"},
    {FINDING_CONFIG_MISSING, "lacks a Secret or ConfigMap", "lack a Secret or ConfigMap",
     "Create the missing object or key, and the pods start by themselves", "describe pod"},
    {FINDING_START_FAILED, "cannot start its container", "cannot start their container",
     "Correct what the message names, in the template or the image", "describe pod"},
    {FINDING_OOM_KILLED, "runs out of memory", "run out of memory",
     "Raise the container's memory limit, or find what grew", "logs", " --previous"},
    {FINDING_CRASH_LOOP, "keeps crashing", "keep crashing", "Read why it exits", "logs",
     " --previous"},
    {FINDING_VOLUME_STUCK, "waits for a volume", "wait for a volume", CHECK_CLAIM, "describe pod"},
    {FINDING_UNSCHEDULABLE, "has no node to run on", "have no node to run on",
     "Add room or relax the constraint; if old pods hold the places, allow maxUnavailable: 1",
     "describe pod"},
    {FINDING_READINESS_FLAP, "became available and then lost readiness",
     "became available and then lost readiness", "Read why it fails", "logs", "",
     " With minReadySeconds above the time they stay ready, a rollout stops at the first such "
     "pod."},
    {FINDING_PROBE_FAILING, "runs but fails its probe", "run but fail their probe",
     "Check the probe's port and path against what the application does", "logs", ""},
    {FINDING_READINESS_GATE, "waits on a readiness gate", "wait on a readiness gate",
     "Check the controller that sets the gate, often a load balancer's", "describe pod"},
};

static const Trouble scheduling_gate = {
    FINDING_UNSCHEDULABLE, "waits on a scheduling gate", "wait on a scheduling gate",
    "Check the controller that should remove the gate, often a queue's", "describe pod"};

/* One pod's part in a trouble. */
typedef struct {
    const Pod *pod;
    const RevisionPods *cohort;
    const char *words; /* The server's, or NULL. */
} Case;

static Time start_allowed_from(const RevisionPods *revision, const Pod *pod)
{
    if (pod_was_ready(pod))
        return pod->ready_changed;
    /* Time spent waiting for a node or pulling an image is not the probe's. */
    return MAX(pod->meta.created, pod->started) + revision->object->template->startup_seconds;
}

bool rules_pod_is_starting(RuleContext *context, const RevisionPods *revision, const Pod *pod)
{
    bool on_its_way = pod->state == POD_STARTING || pod->state == POD_NOT_READY ||
                      pod->state == POD_GATED || pod->state == POD_UNSCHEDULABLE ||
                      pod->state == POD_SCHEDULING_GATED;
    return on_its_way && !pod_was_ready(pod) &&
           !context_grace_is_over(context, start_allowed_from(revision, pod));
}

bool rules_pods_in_trouble(const RevisionPods *revision)
{
    EACH (const Pod, pod, revision->pods)
        if (pod_has_fault(pod) || (pod->state == POD_NOT_READY && pod_was_ready(pod)))
            return true;
    return false;
}

static const char *event_words(RuleContext *context, const Pod *pod, EventClass class)
{
    const Event *event = event_latest(context_events(context, &pod->meta), class);
    return event ? event->message : NULL;
}

static bool has_flapped(const Side *side, const RevisionPods *revision, const Pod *pod)
{
    Time ready_for = pod->ready_changed - pod->started;
    return revision == side->current && pod_was_ready(pod) && ready_for <= NEW_FOR &&
           pod->ready_changed - pod->meta.created <= HOUR &&
           ready_for >= side->object->min_ready_seconds;
}

/* The code for a pod whose trouble has lasted, or FINDING_COUNT. */
static FindingCode classify(RuleContext *context, const Side *side, Case *one)
{
    const Pod *pod = one->pod;
    one->words = pod->message;
    switch (pod->state) {
    case POD_IMAGE_PULL: {
        /* The status soon says only "Back-off"; the reason stays in an Event. */
        EACH (const Event, event, context_events(context, &pod->meta))
            if (event_is(event, EVENT_PULL_FAILED))
                one->words = event->message;
        return FINDING_IMAGE_PULL;
    }
    case POD_CONFIG_MISSING:
        return FINDING_CONFIG_MISSING;
    case POD_START_FAILED:
        return FINDING_START_FAILED;
    case POD_CRASHING: {
        /* The exit code alone does not tell that the kubelet did the killing. */
        const char *probe = event_words(context, pod, EVENT_PROBE_FAILED);
        if (probe && !g_str_has_prefix(probe, "Readiness"))
            one->words = context_keep(context, g_strjoin("; ", pod->message, probe, NULL));
        return FINDING_CRASH_LOOP;
    }
    case POD_OOM_KILLED:
        return FINDING_OOM_KILLED;
    case POD_UNSCHEDULABLE:
    case POD_SCHEDULING_GATED:
        return FINDING_UNSCHEDULABLE;
    case POD_GATED:
        return FINDING_READINESS_GATE;
    case POD_NOT_READY:
        one->words = event_words(context, pod, EVENT_PROBE_FAILED);
        return has_flapped(side, one->cohort, pod) ? FINDING_READINESS_FLAP : FINDING_PROBE_FAILING;
    case POD_STARTING:
        one->words = event_words(context, pod, EVENT_VOLUME_FAILED);
        if (!one->words)
            return FINDING_COUNT;
        return event_says_config_missing(one->words) ? FINDING_CONFIG_MISSING
                                                     : FINDING_VOLUME_STUCK;
    default:
        return FINDING_COUNT;
    }
}

static bool has_lasted(RuleContext *context, const Side *side, const RevisionPods *revision,
                       const Pod *pod)
{
    /* An outage is raised at once, and must not stand there unexplained. */
    if ((!side->counts.ready && pod_was_ready(pod)) || rules_fault_is_outage(context, side, pod))
        return true;
    bool crashes = pod->state == POD_CRASHING || pod->state == POD_OOM_KILLED;
    /* The counts are of a lifetime, and say little of an old pod. */
    bool young = context->now - pod->meta.created < NEW_FOR;
    if (young && pod->readiness_losses >= LOSSES_BEYOND_DOUBT &&
        (crashes || pod->state == POD_NOT_READY))
        return true;
    if (young && crashes && pod->restarts >= RESTARTS_BEYOND_DOUBT)
        return true;
    if (crashes) /* Without a probe it is ready for a moment after each restart. */
        return context_grace_is_over(context, pod->restarts > 1 && !pod->lone_crash
                                                  ? pod->meta.created
                                                  : MAX(pod->ready_changed, pod->meta.created));
    bool runs = pod->state == POD_NOT_READY || pod->state == POD_GATED;
    return context_grace_is_over(context,
                                 runs ? start_allowed_from(revision, pod) : pod_unready_since(pod));
}

static bool waits_for_a_claim(const Pod *pod)
{
    return pod->state == POD_UNSCHEDULABLE && event_says_claim_unusable(pod->message);
}

/* The node that all the failing pods are on, if that sets them apart from the others. */
static const char *shared_node(const Side *side, const GArray *cases)
{
    const char *node = g_array_index(cases, Case, 0).pod->node;
    for (guint i = 0; i < cases->len; i++)
        if (g_array_index(cases, Case, i).pod->node != node)
            return NULL;
    bool well_elsewhere = false;
    EACH (const Pod, pod, side_new_pods(side))
        well_elsewhere |= pod->state == POD_READY && pod->node != node;
    return cases->len > 1 || well_elsewhere ? node : NULL;
}

static void advise(RuleContext *context, Finding *finding, const Trouble *trouble, const Side *side,
                   const Case *one)
{
    g_autoptr(GString) advice = g_string_new(NULL);
    const char *cure = waits_for_a_claim(one->pod) ? CHECK_CLAIM : trouble->advice;
    g_string_printf(advice, "%s: `%s %s %s", cure, context_command(context, "kubectl"),
                    trouble->command, context_word(context, one->pod->meta.name));
    if (trouble->flag && one->pod->container)
        g_string_append_printf(advice, " -c %s", context_word(context, one->pod->container));
    g_string_append_printf(advice, "%s`.", trouble->flag ? trouble->flag : "");
    finding_advise(finding, "%s%s%s", advice->str,
                   one->cohort == side->current ? rules_way_back(context) : "",
                   trouble->lesson ? trouble->lesson : "");
}

/* The scheduler goes on, after its reasons, about what else it tried. */
static const char *gist(RuleContext *context, const Case *one)
{
    const char *end = one->pod->state == POD_UNSCHEDULABLE ? strstr(one->words, ". ") : NULL;
    g_autofree char *words = end ? g_strndup(one->words, (gsize)(end - one->words)) : NULL;
    return context_keep(context, text_shorten(words ? words : one->words, LONGEST_GIST));
}

static void raise_trouble(RuleContext *context, const Side *side, const Trouble *trouble,
                          const GArray *cases)
{
    const Case *first = &g_array_index(cases, Case, 0); /* Of the newest revision. */
    if (first->pod->state == POD_SCHEDULING_GATED)
        trouble = &scheduling_gate;
    int revision = first->cohort->object->number;
    Time since = G_MAXINT64;
    bool one_revision = true;
    for (guint i = 0; i < cases->len; i++) {
        since = MIN(since, pod_unready_since(g_array_index(cases, Case, i).pod));
        one_revision &= g_array_index(cases, Case, i).cohort == first->cohort;
    }
    g_autoptr(GString) summary = g_string_new(NULL);
    g_string_printf(summary, "%u %s%spod%s", cases->len, side->role ? side->role : "",
                    side->role ? " " : "", text_plural(cases->len));
    if (one_revision)
        g_string_append_printf(summary, " of revision %d", revision);
    text_list(summary, " ", "%s", cases->len == 1 ? trouble->one : trouble->several);
    const char *node = shared_node(side, cases);
    if (node)
        text_list(summary, ", ", "%s node %s", cases->len == 1 ? "on" : "all on", node);
    if (first->words)
        text_list(summary, ": ", "%s", gist(context, first));

    Finding *finding = raise_finding(context, trouble->code, since, "%s", summary->str);
    if (!finding)
        return;
    finding->revision = revision;
    for (guint i = 0; i < MIN(cases->len, MOST_EVIDENCE); i++) {
        const Case *one = &g_array_index(cases, Case, i);
        const Pod *pod = one->pod;
        finding_evidence(finding, "pod %s%s%s, %d restart%s: %s", pod->meta.name,
                         pod->node ? " on " : "", pod->node ? pod->node : "", pod->restarts,
                         text_plural(pod->restarts),
                         one->words ? one->words : pod_state_name(pod->state));
    }
    if (cases->len > MOST_EVIDENCE)
        finding_evidence(finding, "and %u more", cases->len - MOST_EVIDENCE);
    advise(context, finding, trouble, side, first);
}

static void add_case(GArray **by_code, FindingCode code, const Case *one)
{
    if (code == FINDING_COUNT)
        return;
    if (!by_code[code])
        by_code[code] = g_array_new(FALSE, FALSE, sizeof *one);
    g_array_append_vals(by_code[code], one, 1);
}

void rule_failing_pods(RuleContext *context, const Side *side)
{
    GArray *by_code[FINDING_COUNT] = {0};
    EACH_REVERSED (const RevisionPods, revision, side->revisions) {
        EACH (const Pod, pod, revision->pods) {
            if (pod->state == POD_READY || !pod_is_active(pod) ||
                !has_lasted(context, side, revision, pod))
                continue;
            Case one = {pod, revision};
            add_case(by_code, classify(context, side, &one), &one);
            if (waits_for_a_claim(pod))
                add_case(by_code, FINDING_VOLUME_STUCK, &one);
        }
    }
    for (guint i = 0; i < G_N_ELEMENTS(troubles); i++) {
        g_autoptr(GArray) cases = by_code[troubles[i].code];
        if (cases)
            raise_trouble(context, side, &troubles[i], cases);
    }
}
