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
} Happening;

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
} World;

World *world_new(void);
void world_free(World *world);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(World, world_free)

void world_wait(World *world, gint64 seconds);
/* What has happened so far is the past, for every viewer. */
void world_open(World *world);

/* A JSON merge patch, which creates what is not there. A manager "NAME/scale" or "NAME/status"
 * writes through that subresource, and "" is booked to nobody. */
void world_patch(World *world, const Resource *resource, const char *name, const char *manager,
                 const char *format, ...) G_GNUC_PRINTF(5, 6);
void world_delete(World *world, const Resource *resource, const char *name);
json_object *world_get(const World *world, const Resource *resource, const char *name);
/* An Event about the object of that name; a repeat is merged into it. */
void world_event(World *world, const Resource *resource, const char *name, const char *reason,
                 const char *message);

/* The Deployment controller and the kubelet, in world_roll.c. */

/* Makes the template's revision and the wanted pods, with `container` as their container's status
 * (NULL: running and ready). Old pods go only if the new ones are ready. Takes two seconds. */
void world_roll(World *world, const char *container);
/* Changes the status of every pod of the newest revision. */
void world_set_pods(World *world, const char *container);
/* The name of the first of those pods, and of their ReplicaSet. */
const char *world_pod(const World *world);
const char *world_replicaset(const World *world);

/* Viewers, in world_view.c. */

/* Started at world_open(), and saw everything in order. */
Fixture *world_view_live(const World *world);
/* Started now. */
Fixture *world_view_late(const World *world);
/* Like the live one, but its watches run ahead of each other by chance, and one resource is listed
 * again on the way: after a `lossy` gap of its own, or with nothing missed. */
Fixture *world_view_shuffled(const World *world, guint32 seed, bool lossy);
