/* Reads the messages of Events and pod statuses. Their wording changes between Kubernetes
 * versions, so all knowledge of it is kept here. Every message may be NULL. */
#pragma once

#include "model/objects/event.h"

/* Whether a Secret, a ConfigMap or one of their keys is absent. */
bool event_says_config_missing(const char *message);

/* Whether the scheduler gives a claim or its volume as a reason. */
bool event_says_claim_unusable(const char *message);

/* The count that a Deployment's ScalingReplicaSet Event scaled to, or -1. */
int event_scaled_to(const Event *event);
