/* metadata.managedFields: which tool last set each field. It shows only the present. */
#pragma once

#include "model/types/actor.h"
#include "util/text.h"

struct json_object;

typedef struct {
    char *name;       /* Shared. */
    Time time;        /* Of its last write to any of its fields; 0 for a scale. */
    bool scale;       /* It wrote through the scale subresource. */
    GPtrArray *paths; /* Shared strings, as in fields.h. */
} Manager;

/* An array of Manager for a controller, without the writers of its status. */
GPtrArray *managers_read(struct json_object *redacted);

/* Who owns `path`; of several, the first to write at or after `since`. NULL if none did. */
const Manager *managers_owner(const GPtrArray *managers, const char *path, Time since);

/* The time of the last write to any object: to its status, or to the rest of it. */
Time managers_last_write(struct json_object *redacted, bool status);

/* The actor behind a field manager, which may be NULL, given the `changes` that it made. */
const char *manager_actor(const Actors *actors, const Manager *manager, const GPtrArray *changes);

/* Whose stamp was added or changed, preferring one that only its owner writes, and above all a
 * canary controller's, which copies the others. `alone` tells whether nothing but stamps was. A
 * removed key says nothing of who removed it. */
const Actor *changes_stamp_author(const Actors *actors, const GPtrArray *changes, bool *alone);
