/* What several detectors need to know of pods: what is wrong with one, and whether that has lasted.
 */
#pragma once

#include "model/faults/detect.h"

/* The kubelet waits at most five minutes to restart a container. */
enum { LONGEST_BACK_OFF = 6 * MINUTE };

typedef enum {
    PROBLEM_NONE,
    PROBLEM_IMAGE_PULL,
    PROBLEM_CONFIG_MISSING,
    PROBLEM_START_FAILED,
    PROBLEM_OUT_OF_MEMORY,
    PROBLEM_CRASH,
    PROBLEM_KILLED_BY_PROBE,
    PROBLEM_VOLUME,
    PROBLEM_SANDBOX,
    PROBLEM_INIT,
    PROBLEM_UNSCHEDULABLE,
    PROBLEM_SCHEDULING_GATE,
    PROBLEM_NODE_ABSENT,
    PROBLEM_READINESS_FLAP,
    PROBLEM_PROBE,
    PROBLEM_READINESS_GATE,
    PROBLEM_COUNT,
} PodProblem;

typedef struct {
    const Pod *pod;
    const RevisionPods *revision;
    PodProblem problem;
    const char *container; /* Or NULL. */
    const char *message;   /* The reason from the pod's status or Events, or NULL. */
    Time since;
} FailingPod;

/* Fills in `one`, whose pod and revision are given. Returns whether there is a problem to report.
 */
bool diagnose_failing_pod(DetectContext *context, const Side *side, FailingPod *one);

/* Of the container that was killed for memory; NULL if it has none. */
const char *failing_pod_memory_limit(const FailingPod *one);
/* Whether it fails to pull a placeholder that a webhook should have replaced. */
bool failing_pod_lacks_injection(const FailingPod *one);
/* Whether it crashes, and the kubelet has dropped all that it knew of the last exit. */
bool failing_pod_lacks_exit_code(const FailingPod *one);
/* Whether its start failed although the container ran, and no signal ended it. A postStart hook
 * fails too when its container exits under it. */
bool failing_pod_exits_under_hook(const FailingPod *one);
bool pod_waits_for_a_claim(const Pod *pod);
/* The newest Warning about the pod that has a reason which no detector reads; or NULL. */
const Event *pod_unusual_warning(DetectContext *context, const Pod *pod);

/* The time from which the grace period of a pod that is not ready counts. */
Time pod_start_allowed_from(const RevisionPods *revision, const Pod *pod);

/* Whether the pod is unready or terminating on a node that is not ready. */
bool pod_is_on_lost_node(DetectContext *context, const Pod *pod);

/* Whether an unready pod is still starting, and within the time allowed for that. */
bool pod_is_starting(DetectContext *context, const Side *side, const RevisionPods *revision,
                     const Pod *pod);
/* Whether the init container that runs is named for waiting, and not for work of its own. */
bool pod_init_waits(const Pod *pod);
/* Whether an init container may just be at its work, such as a migration, while no traffic is lost
 * for it. It has until the rollout's deadline. */
bool pod_init_has_time(DetectContext *context, const Side *side, const Pod *pod);
/* Converts a time of a pod that has a `last_exit` from its node's clock to the server's. */
Time pod_server_time(DetectContext *context, const Pod *pod, Time on_node);
bool pod_crashes(const Pod *pod);
/* Whether a pod's fault keeps a workload from serving at all, and so skips the grace period. */
bool pod_fault_is_outage(DetectContext *context, const Side *side, const Pod *pod);
/* Whether any of a revision's pods crashes or cannot start, however briefly so far. */
bool revision_has_failing_pods(const RevisionPods *revision);

/* How many new pods are ready after repeated crashes at their start, and have yet to stay up for as
 * long as ends a loop. The grace period spares them a finding, but they are not known to be well.
 */
int side_recovering_pods(DetectContext *context, const Side *side);
/* Whether fewer pods exist than are wanted, not counting those that terminate or have finished. */
bool side_lacks_pods(const Side *side);
/* Whether an unfinished rollout has stopped pods that served, as Recreate does. */
bool side_rollout_stopped_pods(const Side *side);
/* Whether the server's refusal to create pods keeps a workload from serving at all. */
bool side_refusal_is_outage(const Side *side);

/* Whether a rollout keeps old pods while it makes new ones. */
bool side_surges(const Side *side);

/* Whether a container has failed in a pod that runs once and that no known kind owns, as a step of
 * a pipeline does. */
bool pod_has_failed_step(const Pod *pod);
/* Whether that was so lately that its other containers may still be ending. */
bool pod_is_winding_down(DetectContext *context, const Pod *pod);
