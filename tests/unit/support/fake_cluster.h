/* A small cluster on paper, with one Deployment, shop/web. It keeps managedFields as the API server
 * does, plays the Deployment controller, and logs what watches would deliver, so that one story
 * can be shown to viewers who came early, late, or through a bad connection. */
#pragma once

#include "tests/unit/support/model_fixture.h"

typedef struct {
    const Resource *resource;
    ObservationType type;
    Time time;
    json_object *object;
} WatchEvent;

typedef struct {
    Time now;
    GPtrArray *log; /* Happening */
    guint opening;  /* Where in the log the early viewer starts. */
    Time opened;
    GHashTable *objects;    /* "plural/name" → json_object, as they are now. */
    GHashTable *owners;     /* The same keys → (fieldsV1 path → manager). */
    GHashTable *times;      /* "plural/name manager" → its last write. */
    const char *helm_error; /* What a failed release's record says. */
    bool digests;
    int serial;
} FakeCluster;

FakeCluster *cluster_new(void);
void cluster_free(FakeCluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FakeCluster, cluster_free)

void cluster_wait(FakeCluster *cluster, gint64 seconds);
/* What has happened so far is the past, for every viewer. */
void cluster_open(FakeCluster *cluster);

/* A JSON merge patch, which creates what is not there. A manager "NAME/scale" or "NAME/status"
 * writes through that subresource, and "" is booked to nobody. */
void cluster_patch(FakeCluster *cluster, const Resource *resource, const char *name,
                   const char *manager, const char *format, ...) G_GNUC_PRINTF(5, 6);
void cluster_delete(FakeCluster *cluster, const Resource *resource, const char *name);
json_object *cluster_get(const FakeCluster *cluster, const Resource *resource, const char *name);
/* An Event about the object of that name; a repeat is merged into it. */
void cluster_event(FakeCluster *cluster, const Resource *resource, const char *name,
                   const char *reason, const char *message);

/* The Deployment controller and the kubelet, in cluster_roll.c. */

/* Makes the template's revision and the wanted pods, with `container` as their container's status
 * (NULL: running and ready). Old pods go only if the new ones are ready. Takes two seconds. */
void cluster_roll(FakeCluster *cluster, const char *container);
/* Changes the status of every pod of the newest revision. */
void cluster_set_pods(FakeCluster *cluster, const char *container);
/* The name of the first of those pods, and of their ReplicaSet. */
const char *cluster_pod(const FakeCluster *cluster);
const char *cluster_replicaset(const FakeCluster *cluster);

/* Viewers, in cluster_view.c. */

/* Started at cluster_open(), and saw everything in order. */
Fixture *cluster_view_live(const FakeCluster *cluster);
/* Started now. */
Fixture *cluster_view_late(const FakeCluster *cluster);
/* Like the live one, but its watches run ahead of each other by chance, and one resource is listed
 * again on the way: after a `lossy` gap of its own, or with nothing missed. */
Fixture *cluster_view_shuffled(const FakeCluster *cluster, guint32 seed, bool lossy);
