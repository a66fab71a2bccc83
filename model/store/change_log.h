/* The changes that people and their tools made, in time order. The log is bounded, and a change
 * stays in it after its object is deleted. */
#pragma once

#include "model/store/store.h"
#include "model/types/fields.h"

enum { CHANGE_LOG_SIZE = 4096, CHANGES_PER_OBJECT = 32 };

/* Reference-counted, and unchanged once it is in the log. The strings are interned. */
typedef struct {
    Entry entry;              /* Its `workload` and `uid` are set for a workload's own change. */
    const Resource *resource; /* NULL for a revision of a Helm release. */
    char *namespace;          /* NULL for a node. */
    char *name;
    char *object; /* "service/web", "release/shop" */
    char *uid;
    char *release;      /* The release that the object belongs to, or NULL. */
    Fields *labels;     /* A workload's own; else NULL. */
    GPtrArray *readers; /* Uids of some workloads that read the object at the time; or NULL. */
} LoggedChange;

/* A change to `object`, with a copy of `entry`. */
LoggedChange *logged_change_new(const Object *object, const Entry *entry);
LoggedChange *logged_change_ref(const LoggedChange *change);
void logged_change_unref(gpointer change);

typedef struct ChangeLog {
    GSequence *changes;    /* LoggedChange, oldest first. */
    GHashTable *by_object; /* "namespace object" → GPtrArray of GSequenceIter. */
    const Actors *actors;
    guint64 version;    /* Rises with each addition. */
    Time began;         /* The first observation. All that is earlier is rebuilt. */
    Time dropped_until; /* The time of the newest change that was dropped for room, or 0. */
} ChangeLog;

ChangeLog *change_log_new(const Actors *actors);
void change_log_free(ChangeLog *log);

/* Takes ownership of `change`. It replaces an earlier one for the same revision of one object. */
void change_log_add(Store *store, LoggedChange *change);
/* Adds a change to an object that is no workload, and notes which workloads read that object. */
void change_log_add_entry(Store *store, const Object *object, const Entry *entry);
