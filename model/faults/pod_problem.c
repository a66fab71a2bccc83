#include "model/faults/pod_problem.h"

#include "model/objects/event_class.h"
#include "model/objects/node.h"
#include "model/workload/workload_private.h"

enum {
    RESTARTS_BEYOND_DOUBT = 4, /* This many skip the grace period. */
    LOSSES_BEYOND_DOUBT = 3,
    /* A pod that loses readiness after longer than this is failing, not flapping. */
    NEW_FOR = 10 * MINUTE,
    /* The kubelet drops a busy pod's Events, so one can be this much older than what it reports. */
    EVENT_LAG = 10 * MINUTE,
    /* A loop is over once the container has stayed up for this many of its runs, or this long. */
    RUNS_TO_RECOVER = 3,
    LEAST_RECOVERY = 30,
    USUAL_DEADLINE = 10 * MINUTE,
};

Time pod_start_allowed_from(const RevisionPods *revision, const Pod *pod)
{
    if (pod_was_ready(pod))
        return pod->ready_changed;
    /* Counts from the container's start, to leave out scheduling and image pulls. */
    return MAX(MAX(pod->meta.created, pod->trouble->waiting_since), pod->started) +
           revision->object->template->startup_seconds;
}

bool pod_init_waits(const Pod *pod)
{
    return text_matches(pod->trouble->container, "(^|-)(a?wait|check)");
}

bool pod_init_has_time(DetectContext *context, const Side *side, const Pod *pod)
{
    if (!pod->initialising || pod->restarts || pod_init_waits(pod))
        return false;
    const WorkloadObject *object = side->object;
    const RevisionRecord *newest = each_last(object->history->records);
    Counts serving = context->workload->serving->counts;
    bool has_served = serving.ready || side->kind->pods_only ||
                      (newest && (newest->completed || side_rollout_stopped_pods(side)));
    if (has_served && (!serving.ready || 2 * serving.ready < serving.desired))
        return false;
    /* Kubernetes writes the largest number for a Deployment that has no deadline. */
    bool has_deadline = object->deadline_seconds > 0 && object->deadline_seconds < G_MAXINT32;
    Time start = serving.ready ? pod->meta.created : object->meta.created;
    return !context_time_is_past(
        context, start + (has_deadline ? object->deadline_seconds : USUAL_DEADLINE));
}

bool pod_is_starting(DetectContext *context, const Side *side, const RevisionPods *revision,
                     const Pod *pod)
{
    bool starting = pod->state == POD_STARTING || pod->state == POD_NOT_READY ||
                    pod->state == POD_GATED || pod->state == POD_UNSCHEDULABLE ||
                    pod->state == POD_SCHEDULING_GATED;
    return starting && !pod_was_ready(pod) &&
           (!context_grace_is_over(context, pod_start_allowed_from(revision, pod)) ||
            pod_init_has_time(context, side, pod));
}

bool pod_has_failed_step(const Pod *pod)
{
    return pod->is_whole && pod->of_job && pod->state == POD_CRASHING && !pod->restarts;
}

bool pod_is_winding_down(DetectContext *context, const Pod *pod)
{
    return pod_has_failed_step(pod) &&
           !context_grace_is_over(context, pod->trouble->last_exit->finished);
}

bool revision_has_failing_pods(const RevisionPods *revision)
{
    EACH (const Pod, pod, revision->pods)
        if (pod_has_fault(pod) || (pod->state == POD_NOT_READY && pod_was_ready(pod)))
            return true;
    return false;
}

static const char *event_message(DetectContext *context, const Pod *pod, EventClass class)
{
    const Event *event = event_latest(context_events(context, &pod->meta), class);
    return event ? event->message : NULL;
}

static const Node *node_of(DetectContext *context, const Pod *pod)
{
    Workload *workload = context->workload;
    return node_find(workload_store(workload), workload_subscriber(workload), pod->node);
}

bool pod_is_on_lost_node(DetectContext *context, const Pod *pod)
{
    if (pod->state == POD_READY || pod->state == POD_FINISHED || !pod->node)
        return false;
    const Node *node = node_of(context, pod);
    if (node)
        return !node->ready;
    /* Without Nodes, the node controller's marks on the pod have to do. */
    return pod->state == POD_NODE_LOST ||
           (pod->state == POD_TERMINATING && event_message(context, pod, EVENT_NODE_NOT_READY));
}

/* The kubelet also repeats that it still waits, which would hide the reason. */
static const Event *volume_failure(const GPtrArray *events)
{
    const Event *latest = NULL;
    EACH (const Event, event, events)
        if (event_is(event, EVENT_VOLUME_FAILED) &&
            !message_is(event->message, MESSAGE_VOLUME_WAITS))
            latest = event_later(latest, event);
    return latest ? latest : event_latest(events, EVENT_VOLUME_FAILED);
}

const Event *pod_unusual_warning(DetectContext *context, const Pod *pod)
{
    const Event *latest = NULL;
    EACH (const Event, event, context_events(context, &pod->meta))
        if (event->warning && !event_is(event, EVENT_USUAL))
            latest = event_later(latest, event);
    return latest;
}

static bool lacks_config(DetectContext *context, const Pod *pod)
{
    if (pod->state != POD_STARTING || pod->has_sandbox)
        return false;
    const Event *event = volume_failure(context_events(context, &pod->meta));
    return event && message_is(event->message, MESSAGE_CONFIG_MISSING);
}

bool side_rollout_stopped_pods(const Side *side)
{
    const RevisionRecord *newest = each_last(side->object->history->records);
    if (!newest || !newest->previous || newest->completed)
        return false;
    const Sample *before = history_sample_at(side->object->history, newest->time - 1);
    return !before || before->ready > 0;
}

static bool has_ready_pod(const Side *side)
{
    EACH (const RevisionPods, revision, side->revisions)
        if (revision->ready > 0)
            return true;
    return false;
}

/* A new workload gets the grace period, since it may be waiting for a database or a node. */
bool pod_fault_is_outage(DetectContext *context, const Side *side, const Pod *pod)
{
    if (side != context->workload->serving || !side->kind->serves || side->counts.ready ||
        has_ready_pod(side))
        return false;
    if (side_rollout_stopped_pods(side))
        return pod_has_fault(pod) || pod->state == POD_UNSCHEDULABLE || lacks_config(context, pod);
    return pod_has_fault(pod) && context_grace_is_over(context, side->object->meta.created);
}

bool side_refusal_is_outage(const Side *side)
{
    return side->current && side->kind->serves && side->current->object->refusal &&
           !side->counts.ready && side_rollout_stopped_pods(side);
}

bool side_lacks_pods(const Side *side)
{
    int active = 0;
    EACH (const RevisionPods, revision, side->revisions)
        active += revision->total;
    return active < side->counts.desired;
}

/* Containers that exit */

/* The server dates an Event no sooner than the kubelet does, which bounds the lag. That shows a
 * clock that is ahead, and one that has been set right since the pod started. An Event that seems
 * late may just have been held up, so only the Node can show a clock that has fallen behind. */
Time pod_server_time(DetectContext *context, const Pod *pod, Time on_node)
{
    const ContainerExit *exit = pod->trouble->last_exit;
    if (exit->lag_was_watched || exit->restarts < RESTARTS_OF_A_LOOP)
        return on_node + exit->clock_lag;
    const Event *newest = NULL;
    EACH (const Event, event, context_events(context, &pod->meta))
        if (!g_strcmp0(event->component, "kubelet") &&
            (!newest || event->meta.created > newest->meta.created))
            newest = event;
    if (!newest)
        return on_node + exit->clock_lag;
    gint64 most = newest->meta.created - newest->first;
    const Node *node = most > REPORTED_WITHIN ? node_of(context, pod) : NULL;
    int lag = MAX(exit->clock_lag, node ? node->clock_lag : 0);
    return on_node + (most < lag - REPORTED_WITHIN ? most : lag);
}

/* Whether a container that runs again is still in its loop. It is often ready meanwhile. One OOM
 * kill is enough while the pod is not ready, since it is then the likelier cause than the probe. */
static bool is_between_crashes(DetectContext *context, const Pod *pod)
{
    const ContainerExit *exit = pod->trouble->last_exit;
    if (!exit || !exit->running_since || container_exit_follows_long_run(exit))
        return false;
    if (exit->restarts < RESTARTS_OF_A_LOOP && (!exit->out_of_memory || pod->state == POD_READY))
        return false;
    gint64 recovery = MAX(RUNS_TO_RECOVER * container_exit_run_time(exit), LEAST_RECOVERY);
    return !context_time_is_past(context,
                                 pod_server_time(context, pod, exit->running_since) + recovery);
}

const char *failing_pod_memory_limit(const FailingPod *one)
{
    if (one->pod->trouble->memory_limit)
        return one->pod->trouble->memory_limit;
    /* The pods of an older recording have no limits. */
    return fields_of_container(one->revision->object->template->fields, one->container,
                               "resources.limits.memory");
}

static const char *describe_oom_kill(DetectContext *context, const FailingPod *one)
{
    const PodTrouble *trouble = one->pod->trouble;
    const char *own = failing_pod_memory_limit(one);
    g_autoptr(GString) limits = g_string_new(NULL);
    if (own)
        text_list(limits, " or ", "its limit of %s", own);
    if (trouble->pod_memory_limit)
        text_list(limits, " or ", "its pod's limit of %s", trouble->pod_memory_limit);
    return context_keep(context,
                        g_strconcat(one->message, limits->len ? " at " : "; it has no memory limit",
                                    limits->str, NULL));
}

/* The Event that shows a probe to have ended the last run, or NULL. The kubelet drops a busy pod's
 * Events, so an older one counts too if the exit code is that of a signal. */
static const Event *fatal_probe(DetectContext *context, const Pod *pod)
{
    const ContainerExit *exit = pod->trouble->last_exit;
    const GPtrArray *events = context_events(context, &pod->meta);
    const Event *kill = event_latest(events, EVENT_KILLED_BY_PROBE);
    const Event *failure = event_latest(events, EVENT_LIVENESS_FAILED);
    bool signalled = exit->exit_code == 137 || exit->exit_code == 143;
    if (kill && (signalled || !exit->exit_code || kill->last >= exit->started))
        return failure ? failure : kill;
    return signalled ? failure : NULL;
}

/* The exit code alone misleads when the runtime or the kubelet ended the container. */
static PodProblem explain_exit(DetectContext *context, FailingPod *one)
{
    const Pod *pod = one->pod;
    const ContainerExit *exit = pod->trouble->last_exit;
    one->container = exit->container;
    one->message = context_keep(context, container_exit_describe(exit));
    if (exit->out_of_memory) {
        one->message = describe_oom_kill(context, one);
        return PROBLEM_OUT_OF_MEMORY;
    }
    if (exit->never_started) {
        const char *error = event_message(context, pod, EVENT_START_FAILED);
        one->message = error ? error : one->message;
        return PROBLEM_START_FAILED;
    }
    const Event *hook = event_latest(context_events(context, &pod->meta), EVENT_POST_START_FAILED);
    if (hook && hook->last >= exit->started - EVENT_LAG) {
        one->message = context_keep(
            context, g_strdup_printf("the postStart hook of container %s failed", exit->container));
        return PROBLEM_START_FAILED;
    }
    const Event *probe = fatal_probe(context, pod);
    if (probe)
        one->message = context_keep(context, g_strdup_printf("the kubelet kills container %s: %s",
                                                             exit->container, probe->message));
    return probe ? PROBLEM_KILLED_BY_PROBE : PROBLEM_CRASH;
}

static bool exits_have_lasted(DetectContext *context, const Pod *pod)
{
    const ContainerExit *exit = pod->trouble->last_exit;
    /* The counts cover the pod's whole life, so they are used only for a young pod. */
    if (context->now - pod->meta.created < NEW_FOR &&
        (pod->restarts >= RESTARTS_BEYOND_DOUBT || pod->readiness_losses >= LOSSES_BEYOND_DOUBT))
        return true;
    /* A pod that crashed a few times as it started, and has run since, gets the benefit of the
     * doubt. */
    if (pod->state == POD_READY)
        return pod_server_time(context, pod, exit->running_since) >=
               pod->meta.created + context->options->grace;
    /* Counts repeated crashes from the pod's creation, because a pod without a probe is briefly
     * ready after each restart. */
    return context_grace_is_over(
        context, pod->restarts > 1 && !container_exit_follows_long_run(exit)
                     ? pod->meta.created
                     : MAX(pod_server_time(context, pod, pod->ready_changed), pod->meta.created));
}

int side_recovering_pods(DetectContext *context, const Side *side)
{
    int count = 0;
    EACH (const Pod, pod, side->kind->serves ? side_new_pods(side) : NULL)
        count += pod->state == POD_READY && is_between_crashes(context, pod) &&
                 !exits_have_lasted(context, pod);
    return count;
}

/* Other problems */

static bool has_flapped(const Side *side, const RevisionPods *revision, const Pod *pod)
{
    Time ready_for = pod->ready_changed - pod->started;
    return revision == side->current && pod_was_ready(pod) && ready_for <= NEW_FOR &&
           pod->ready_changed - pod->meta.created <= HOUR &&
           ready_for >= side->object->min_ready_seconds;
}

/* No Event tells of this. The pod is deleted within a minute, and the next one fares the same, so
 * the grace period counts from the revision. */
static bool names_absent_node(DetectContext *context, const FailingPod *one)
{
    Workload *workload = context->workload;
    const char *node = fields_get(one->revision->object->template->fields, "nodeName");
    /* The scheduler writes that field too, in a pod that is its own template. */
    return node && !one->pod->containers && !one->pod->is_whole &&
           workload_knows(workload, &resource_nodes) &&
           !node_find(workload_store(workload), workload_subscriber(workload), node) &&
           context_grace_is_over(context, one->revision->object->meta.created);
}

/* Only Events say why a pod has no container yet. */
static PodProblem explain_start(DetectContext *context, FailingPod *one)
{
    const Pod *pod = one->pod;
    if (pod->initialising)
        return PROBLEM_INIT;
    if (names_absent_node(context, one)) {
        one->message = context_keep(
            context, g_strdup_printf("its nodeName is %s, and no such node exists", pod->node));
        return PROBLEM_NODE_ABSENT;
    }
    const GPtrArray *events = pod->has_sandbox ? NULL : context_events(context, &pod->meta);
    /* The kubelet makes the sandbox only after it has mounted the volumes. */
    const Event *sandbox = event_latest(events, EVENT_SANDBOX_FAILED);
    const Event *event = sandbox ? sandbox : volume_failure(events);
    if (!event)
        return PROBLEM_NONE;
    one->message = event->message;
    return sandbox                                              ? PROBLEM_SANDBOX
           : message_is(event->message, MESSAGE_CONFIG_MISSING) ? PROBLEM_CONFIG_MISSING
                                                                : PROBLEM_VOLUME;
}

static PodProblem explain_state(DetectContext *context, const Side *side, FailingPod *one)
{
    const Pod *pod = one->pod;
    switch (pod->state) {
    case POD_IMAGE_PULL: {
        /* Prefers the Event, because the status soon says only "Back-off". */
        const char *error = event_message(context, pod, EVENT_PULL_FAILED);
        one->message = error ? error : one->message;
        return PROBLEM_IMAGE_PULL;
    }
    case POD_CONFIG_MISSING:
        return PROBLEM_CONFIG_MISSING;
    case POD_START_FAILED:
        return PROBLEM_START_FAILED;
    case POD_UNSCHEDULABLE:
        return PROBLEM_UNSCHEDULABLE;
    case POD_SCHEDULING_GATED:
        return PROBLEM_SCHEDULING_GATE;
    case POD_GATED:
        return PROBLEM_READINESS_GATE;
    case POD_CRASHING: /* The crashes are over, and the container is still not ready. */
    case POD_OOM_KILLED:
    case POD_NOT_READY:
        one->message = event_message(context, pod, EVENT_PROBE_FAILED);
        return has_flapped(side, one->revision, pod) ? PROBLEM_READINESS_FLAP : PROBLEM_PROBE;
    case POD_STARTING:
        return explain_start(context, one);
    default:
        return PROBLEM_NONE;
    }
}

static bool state_has_lasted(DetectContext *context, const FailingPod *one)
{
    const Pod *pod = one->pod;
    if (pod->state == POD_NOT_READY && context->now - pod->meta.created < NEW_FOR &&
        pod->readiness_losses >= LOSSES_BEYOND_DOUBT)
        return true;
    bool runs = pod->state == POD_NOT_READY || pod->state == POD_GATED || pod->initialising;
    return context_grace_is_over(context, runs ? pod_start_allowed_from(one->revision, pod)
                                               : pod_unready_since(pod));
}

/* Waiting cannot cure these, so they skip the grace period. */
static bool is_definite(const FailingPod *one)
{
    return one->problem == PROBLEM_NODE_ABSENT ||
           (one->problem == PROBLEM_IMAGE_PULL && message_is(one->message, MESSAGE_IMAGE_ABSENT)) ||
           (one->problem == PROBLEM_START_FAILED && !message_is(one->message, MESSAGE_TRY_AGAIN));
}

/* Whether the pod's state comes from an exit, and the container has not started again. */
static bool has_just_exited(const Pod *pod)
{
    const ContainerExit *exit = pod->trouble->last_exit;
    return exit && !exit->running_since && pod_has_fault(pod) &&
           pod->trouble->container == exit->container;
}

bool diagnose_failing_pod(DetectContext *context, const Side *side, FailingPod *one)
{
    const Pod *pod = one->pod;
    if (!pod_is_active(pod) || pod_is_on_lost_node(context, pod) ||
        pod_is_winding_down(context, pod))
        return false;
    one->container = pod->trouble->container;
    one->message = pod->trouble->message;
    one->since = pod_unready_since(pod);
    bool exits = has_just_exited(pod) || is_between_crashes(context, pod);
    one->problem = exits ? explain_exit(context, one) : explain_state(context, side, one);
    if (!one->problem)
        return false;
    /* The Ready condition moves with each run, so it cannot date a loop. */
    if (exits && pod->restarts >= RESTARTS_OF_A_LOOP)
        one->since = context->now - pod->meta.created < HOUR || !pod->trouble->last_exit->finished
                         ? pod->meta.created
                         : pod_server_time(context, pod, pod->trouble->last_exit->finished);
    /* An outage is raised at once, so its cause skips the grace period too. */
    if ((!side->counts.ready && pod_was_ready(pod)) || pod_fault_is_outage(context, side, pod) ||
        (pod->state != POD_READY && is_definite(one)))
        return true;
    return exits ? exits_have_lasted(context, pod) : state_has_lasted(context, one);
}

bool pod_crashes(const Pod *pod)
{
    return pod->state == POD_CRASHING || pod->state == POD_OOM_KILLED;
}

bool pod_waits_for_a_claim(const Pod *pod)
{
    return pod->state == POD_UNSCHEDULABLE &&
           message_is(pod->trouble->message, MESSAGE_CLAIM_UNUSABLE);
}

bool failing_pod_lacks_injection(const FailingPod *one)
{
    return one->problem == PROBLEM_IMAGE_PULL &&
           message_is(one->message, MESSAGE_IMAGE_PLACEHOLDER);
}

bool failing_pod_lacks_exit_code(const FailingPod *one)
{
    return one->problem == PROBLEM_CRASH &&
           one->pod->trouble->last_exit->exit_code == EXIT_CODE_UNKNOWN;
}

bool failing_pod_exits_under_hook(const FailingPod *one)
{
    const ContainerExit *exit = one->pod->trouble->last_exit;
    return one->problem == PROBLEM_START_FAILED && exit && !exit->never_started &&
           exit->exit_code > 0 && exit->exit_code < 128 && exit->container == one->container &&
           message_is(one->message, MESSAGE_POST_START_FAILED);
}

bool side_surges(const Side *side)
{
    EACH (const RevisionPods, revision, side->revisions)
        if (revision != side->current && revision->total > 0)
            return side->kind->revisions == &resource_replicasets;
    return false;
}
