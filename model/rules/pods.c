/* The rule for pods that cannot start or serve. It raises one finding for each cause. */
#include <string.h>

#include "model/objects/event.h"
#include "model/objects/event_class.h"
#include "model/rules/crash_log.h"
#include "model/rules/rules.h"

enum {
    RESTARTS_BEYOND_DOUBT = 4, /* This many skip the grace period. */
    LOSSES_BEYOND_DOUBT = 3,
    /* A pod that loses readiness after longer than this is failing, not flapping. */
    NEW_FOR = 10 * MINUTE,
    MOST_EVIDENCE = 3,
    LONGEST_MESSAGE = 200,
};

#define CHECK_CLAIM "Check that the claim is bound, and not still attached to another node"

typedef struct {
    FindingCode code;
    const char *one;     /* The summary's verb phrase for one pod. */
    const char *several; /* The same for several pods. */
    const char *advice;
    const char *command;    /* kubectl's arguments before the pod's name. */
    const char *flag;       /* Not NULL if the command also takes the container. */
    const char *prevention; /* How to avoid the problem; follows the rollback advice. */
} PodProblem;

static const PodProblem problems[] = {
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

static const PodProblem scheduling_gate = {
    FINDING_UNSCHEDULABLE, "waits on a scheduling gate", "wait on a scheduling gate",
    "Check the controller that should remove the gate, often a queue's", "describe pod"};

/* One pod with a problem. */
typedef struct {
    const Pod *pod;
    const RevisionPods *revision;
    const char *message; /* The reason from the pod's status or Events, or NULL. */
} FailingPod;

static Time start_allowed_from(const RevisionPods *revision, const Pod *pod)
{
    if (pod_was_ready(pod))
        return pod->ready_changed;
    /* Counts from the container's start, to leave out scheduling and image pulls. */
    return MAX(pod->meta.created, pod->started) + revision->object->template->startup_seconds;
}

bool rules_pod_is_starting(RuleContext *context, const RevisionPods *revision, const Pod *pod)
{
    bool starting = pod->state == POD_STARTING || pod->state == POD_NOT_READY ||
                    pod->state == POD_GATED || pod->state == POD_UNSCHEDULABLE ||
                    pod->state == POD_SCHEDULING_GATED;
    return starting && !pod_was_ready(pod) &&
           !context_grace_is_over(context, start_allowed_from(revision, pod));
}

bool rules_has_failing_pods(const RevisionPods *revision)
{
    EACH (const Pod, pod, revision->pods)
        if (pod_has_fault(pod) || (pod->state == POD_NOT_READY && pod_was_ready(pod)))
            return true;
    return false;
}

static const char *event_message(RuleContext *context, const Pod *pod, EventClass class)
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

/* The finding code for a failing pod, or FINDING_COUNT if none fits. Also sets `one->message`. */
static FindingCode classify(RuleContext *context, const Side *side, FailingPod *one)
{
    const Pod *pod = one->pod;
    one->message = pod->message;
    switch (pod->state) {
    case POD_IMAGE_PULL: {
        /* Prefers the Event, because the status soon says only "Back-off". */
        EACH (const Event, event, context_events(context, &pod->meta))
            if (event_is(event, EVENT_PULL_FAILED))
                one->message = event->message;
        return FINDING_IMAGE_PULL;
    }
    case POD_CONFIG_MISSING:
        return FINDING_CONFIG_MISSING;
    case POD_START_FAILED:
        return FINDING_START_FAILED;
    case POD_CRASHING: {
        /* Adds the probe's Event, because the exit code does not show that the kubelet killed the
         * container. */
        const char *probe = event_message(context, pod, EVENT_PROBE_FAILED);
        if (probe && !g_str_has_prefix(probe, "Readiness"))
            one->message = context_keep(context, g_strjoin("; ", pod->message, probe, NULL));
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
        one->message = event_message(context, pod, EVENT_PROBE_FAILED);
        return has_flapped(side, one->revision, pod) ? FINDING_READINESS_FLAP
                                                     : FINDING_PROBE_FAILING;
    case POD_STARTING:
        one->message = event_message(context, pod, EVENT_VOLUME_FAILED);
        if (!one->message)
            return FINDING_COUNT;
        return event_says_config_missing(one->message) ? FINDING_CONFIG_MISSING
                                                       : FINDING_VOLUME_STUCK;
    default:
        return FINDING_COUNT;
    }
}

static bool has_lasted(RuleContext *context, const Side *side, const RevisionPods *revision,
                       const Pod *pod)
{
    /* An outage is raised at once, so its cause skips the grace period too. */
    if ((!side->counts.ready && pod_was_ready(pod)) || rules_fault_is_outage(context, side, pod))
        return true;
    bool crashes = pod->state == POD_CRASHING || pod->state == POD_OOM_KILLED;
    /* The counts cover the pod's whole life, so they are used only for a young pod. */
    bool young = context->now - pod->meta.created < NEW_FOR;
    if (young && pod->readiness_losses >= LOSSES_BEYOND_DOUBT &&
        (crashes || pod->state == POD_NOT_READY))
        return true;
    if (young && crashes && pod->restarts >= RESTARTS_BEYOND_DOUBT)
        return true;
    /* Counts repeated crashes from the pod's creation, because a pod without a probe is briefly
     * ready after each restart. */
    if (crashes)
        return context_grace_is_over(context, pod->restarts > 1 && !pod->crashed_after_long_run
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

/* The node that all failing pods share, or NULL. For a single pod, returns the node only if a new
 * pod is ready on another. */
static const char *shared_node(const Side *side, const GArray *failing)
{
    const char *node = g_array_index(failing, FailingPod, 0).pod->node;
    for (guint i = 0; i < failing->len; i++)
        if (g_array_index(failing, FailingPod, i).pod->node != node)
            return NULL;
    bool ready_elsewhere = false;
    EACH (const Pod, pod, side_new_pods(side))
        ready_elsewhere |= pod->state == POD_READY && pod->node != node;
    return failing->len > 1 || ready_elsewhere ? node : NULL;
}

static void advise(RuleContext *context, Finding *finding, const PodProblem *problem,
                   const Side *side, const FailingPod *one)
{
    g_autoptr(GString) advice = g_string_new(NULL);
    const char *fix = waits_for_a_claim(one->pod) ? CHECK_CLAIM : problem->advice;
    g_string_printf(advice, "%s: `%s %s %s", fix, context_command(context, "kubectl"),
                    problem->command, context_shell_word(context, one->pod->meta.name));
    if (problem->flag && one->pod->container)
        g_string_append_printf(advice, " -c %s", context_shell_word(context, one->pod->container));
    g_string_append_printf(advice, "%s`.", problem->flag ? problem->flag : "");
    finding_advise(finding, "%s%s%s", advice->str,
                   one->revision == side->current ? rules_rollback_advice(context) : "",
                   problem->prevention ? problem->prevention : "");
}

/* Shortens the message. The scheduler's is cut after its first sentence, which has the reasons. */
static const char *short_message(RuleContext *context, const FailingPod *one)
{
    const char *end = one->pod->state == POD_UNSCHEDULABLE ? strstr(one->message, ". ") : NULL;
    g_autofree char *message = end ? g_strndup(one->message, (gsize)(end - one->message)) : NULL;
    return context_keep(context, text_shorten(message ? message : one->message, LONGEST_MESSAGE));
}

static void raise_problem(RuleContext *context, const Side *side, const PodProblem *problem,
                          const GArray *failing)
{
    const FailingPod *first =
        &g_array_index(failing, FailingPod, 0); /* The pod with the newest revision. */
    if (first->pod->state == POD_SCHEDULING_GATED)
        problem = &scheduling_gate;
    int revision = first->revision->object->number;
    Time since = G_MAXINT64;
    bool one_revision = true;
    for (guint i = 0; i < failing->len; i++) {
        since = MIN(since, pod_unready_since(g_array_index(failing, FailingPod, i).pod));
        one_revision &= g_array_index(failing, FailingPod, i).revision == first->revision;
    }
    g_autoptr(GString) summary = g_string_new(NULL);
    g_string_printf(summary, "%u %s%spod%s", failing->len, side->role ? side->role : "",
                    side->role ? " " : "", text_plural(failing->len));
    if (one_revision)
        g_string_append_printf(summary, " of %s",
                               context_keep(context, revision_pods_name(first->revision)));
    text_list(summary, " ", "%s", failing->len == 1 ? problem->one : problem->several);
    const char *node = shared_node(side, failing);
    if (node)
        text_list(summary, ", ", "%s node %s", failing->len == 1 ? "on" : "all on", node);
    if (first->message)
        text_list(summary, ": ", "%s", short_message(context, first));

    Finding *finding = raise_finding(context, problem->code, since, "%s", summary->str);
    if (!finding)
        return;
    finding->revision = revision;
    for (guint i = 0; i < MIN(failing->len, MOST_EVIDENCE); i++) {
        const FailingPod *one = &g_array_index(failing, FailingPod, i);
        const Pod *pod = one->pod;
        finding_evidence(finding, "pod %s%s%s, %d restart%s: %s", pod->meta.name,
                         pod->node ? " on " : "", pod->node ? pod->node : "", pod->restarts,
                         text_plural(pod->restarts),
                         one->message ? one->message : pod_state_name(pod->state));
    }
    if (failing->len > MOST_EVIDENCE)
        finding_evidence(finding, "and %u more", failing->len - MOST_EVIDENCE);
    advise(context, finding, problem, side, first);
    if (problem->code == FINDING_CRASH_LOOP || problem->code == FINDING_OOM_KILLED)
        finding_attach_crash_log(context, finding, first->pod);
}

static void add_failing_pod(GArray **by_code, FindingCode code, const FailingPod *one)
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
            FailingPod one = {pod, revision};
            add_failing_pod(by_code, classify(context, side, &one), &one);
            if (waits_for_a_claim(pod))
                add_failing_pod(by_code, FINDING_VOLUME_STUCK, &one);
        }
    }
    for (guint i = 0; i < G_N_ELEMENTS(problems); i++) {
        g_autoptr(GArray) failing = by_code[problems[i].code];
        if (failing)
            raise_problem(context, side, &problems[i], failing);
    }
}
