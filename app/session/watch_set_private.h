/* What watch_set.c and watch_parts.c share. */
#pragma once

#include "app/session/follower.h"
#include "app/session/watch_set.h"
#include "kubeclient/request.h"
#include "kubeclient/watch.h"

typedef struct {
    WatchSet *watches;
    const Resource *resource;
    const char *scope;
    KubeWatch *watch; /* NULL for a source that is off, or awaits its part. */
    bool awaits_part;
    SourcePart part;
    bool list_begun; /* A list has begun, and the model has not been notified. */
    bool listed;
    bool answered;
    KubeWatchSpec spec;
    char **apis;         /* The versions to try in turn, or NULL if there is only one. */
    guint attempts;      /* How many of them the server lacks. */
    KubeWatch *replaced; /* Waits to be freed outside its own callback. */
    guint cleanup;
} ResourceWatch;

struct WatchSet {
    WatchSetSpec spec;
    GPtrArray *resource_watches;
    Follower *follower;
    GHashTable *event_lists; /* Namespace → KubeWatch, from watch_set_complete_events(). */
    guint unanswered;
    int awaiting_parts;
    guint far_timer;  /* Runs until it is known whether the server is far away. */
    guint head_start; /* A timer; see WatchSetSpec.workloads_first. */
    bool declared;
    KubeRequest *groups_request; /* See on_groups(). */
    json_object *groups;         /* The API groups that the server has, or NULL if not known. */

    bool reached;
    bool decided; /* A kind of workload is live or is waited for, or `fail` has been called. */
    guint kinds_unanswered;
    GError *refusal;
    bool watch_refused; /* `refusal` came after a successful list. */
};

/* `after` is as in KubeWatchSpec. */
void resource_watch_start(ResourceWatch *resource_watch, const char *after);
/* Delivers an observation. The sources' initial states and the start of a list are held back until
 * the server answers, because only then is the server's clock known. */
void resource_watch_observe(ResourceWatch *resource_watch, Observation observation);

/* Holds back all but the workloads, until the next function or a short time ends that. */
void watch_parts_give_head_start(WatchSet *watches);
void watch_parts_end_head_start(WatchSet *watches);
/* Starts a new source, or leaves it to wait until its part is known. */
void watch_parts_begin(ResourceWatch *resource_watch);
/* For KubeWatchHandler.too_many. */
void watch_parts_on_too_many(void *data);
