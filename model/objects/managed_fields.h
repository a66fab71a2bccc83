/* Reads metadata.managedFields, which says which tool last set each field but keeps no history. */
#pragma once

#include "model/types/actor.h"
#include "util/text.h"

struct json_object;

typedef struct {
    char *name;       /* Interned. */
    Time time;        /* The manager's last write to any field; 0 for a scale. */
    bool scale;       /* The manager wrote through the scale subresource. */
    GPtrArray *paths; /* Interned paths, as in fields.h. */
} Manager;

/* Returns an array of Manager for a workload object, without the managers of its status. */
GPtrArray *managers_read(struct json_object *redacted);

/* The manager that owns `path`, or NULL. Owners that last wrote before `since` are ignored, and of
 * the others the earliest is returned. */
const Manager *managers_owner(const GPtrArray *managers, const char *path, Time since);

/* The time of the last write to an object's status, or with `status` false, to its other fields. */
Time managers_last_write(struct json_object *redacted, bool status);

/* The latest time at which spec.`member` can have been written, which is the creation at least. */
Time managers_spec_written(struct json_object *redacted, const char *member);

/* The id of the actor behind `manager`, which may be NULL, given the `changes` that it made. */
const char *manager_actor(const Actors *actors, const Manager *manager, const GPtrArray *changes);

/* The actor whose stamp was added or changed, or NULL. Prefers a stamp that only one tool writes,
 * and above all a canary controller's, because that controller copies the other stamps. Sets
 * `alone` to whether only stamps and workload annotations were set. Removed keys are ignored, since
 * they do not show who removed them. */
const Actor *changes_stamp_author(const Actors *actors, const GPtrArray *changes, bool *alone);
