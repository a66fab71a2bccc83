/* Interprets the messages of Events and pod statuses. Their wording changes between Kubernetes
 * versions, so only this file matches it. A `message` argument may be NULL. */
#pragma once

#include "model/objects/event.h"

typedef enum {
    EVENT_PULL_FAILED,
    EVENT_PROBE_FAILED,
    EVENT_VOLUME_FAILED,
    EVENT_MOUNT_NOT_FOUND,
    EVENT_SCHEDULING_FAILED,
    EVENT_CREATE_FAILED,
    EVENT_POD_DELETED,
    EVENT_REPLICASET_SCALED,
    EVENT_AUTOSCALED,
    EVENT_RAISED_TO_MINIMUM, /* By an autoscaler. */
    EVENT_RELOAD_FAILED,
    EVENT_CANARY_STARTED,
    EVENT_CANARY_WAITING,
    EVENT_CANARY_FAILED,
} EventClass;

/* An Event can be of several classes. */
bool event_is(const Event *event, EventClass class);
/* The newest of `events` that is of this class, or NULL. */
const Event *event_latest(const GPtrArray *events, EventClass class);

/* Whether a Deployment's Event says that it scaled up this ReplicaSet. */
bool event_scaled_up(const Event *event, const char *replicaset);
/* Whether the message names this object. */
bool event_mentions(const Event *event, const char *name);
/* For EVENT_AUTOSCALED: the new size and the reason, as in "4; reason: cpu above target". */
const char *event_new_size(const Event *event);
/* The server's reason for refusing a pod, without the pod's name, which differs each time. */
const char *event_refusal(const Event *event);

/* Whether the message says that a Secret, a ConfigMap or one of their keys is absent. */
bool event_says_config_missing(const char *message);

/* Whether the scheduler gives a claim or its volume as a reason. */
bool event_says_claim_unusable(const char *message);

/* The count that a Deployment's ScalingReplicaSet Event scaled to, or -1. */
int event_scaled_to(const Event *event);
