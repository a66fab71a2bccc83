/* A pod, in as little as the rules and the screen need. */
#pragma once

#include "model/store/object.h"

typedef enum {
    POD_READY,
    POD_STARTING,
    POD_NOT_READY, /* Its containers run, and a probe has not passed. */
    POD_GATED,     /* Its containers are ready, and a readiness gate is not. */
    POD_UNSCHEDULABLE,
    POD_SCHEDULING_GATED,
    POD_IMAGE_PULL,
    POD_CONFIG_MISSING,
    POD_START_FAILED, /* A container cannot be created or started, for another reason. */
    POD_CRASHING,
    POD_OOM_KILLED,
    POD_NODE_LOST, /* Its containers last reported ready, and its node has fallen silent. */
    POD_TERMINATING,
    POD_FINISHED,
} PodState;

/* "ready", "crash loop" */
const char *pod_state_name(PodState state);

/* All strings are shared, and may be NULL. */
typedef struct {
    Object meta;
    PodState state;
    char *hash; /* Of its revision. */
    char *node;
    char *containers; /* Names, separated by spaces: the main ones, then the init ones. */
    char *sidecars;   /* The init containers among them that keep running. */
    char *builds;     /* "name=imageID" of each container, likewise. */
    char *container;  /* The one in trouble. */
    char *message;    /* Why it is not ready, in the server's words. */
    int restarts;
    int readiness_losses; /* Those that were watched. */
    bool was_ready;       /* Its status shows that it was ready before. */
    bool lone_crash;      /* The container in trouble had run for a long time. */
    Time started;         /* When its longest-running container did, and read its environment. */
    Time ready_changed;
    Time deleted;       /* When it was told to stop. */
    int grace;          /* The seconds that it was given for that. */
    int timeline_state; /* The state that the timeline last gave, plus one. */
} Pod;

/* Whether it counts towards its workload: neither terminating nor finished. */
bool pod_is_active(const Pod *pod);

/* Whether one of its containers crashes or cannot start. */
bool pod_has_fault(const Pod *pod);

/* Whether it is active and unready, and was ready before. */
bool pod_was_ready(const Pod *pod);
Time pod_unready_since(const Pod *pod);

/* "crash loop: container app exited with code 1" */
char *pod_describe(const Pod *pod);
