/* A workload's timeline, which is kept in order and bounded. */
#pragma once

#include "model/workload/workload.h"

/* Adds a copy of `entry` to the timeline, with aliases in place of the tokens in its summary. */
void timeline_add(Workload *workload, const Entry *entry);
/* Adds an entry about `object` to the change log, if someone made that change on purpose.
 * timeline_add() calls this itself. `release` is interned, or NULL for the one that `object` names.
 */
void timeline_log_change(Store *store, const WorkloadObject *object, char *release,
                         const Entry *entry);
/* Like timeline_add(), but for an entry that the listener has already received. */
Entry *timeline_restore(Workload *workload, const Entry *entry);
/* Adds the Events about the object with `uid` that are not yet on the timeline. */
void timeline_add_events(Workload *workload, const char *uid, EntryType type, const char *actor);
/* Returns those Events, oldest first, for a caller that writes the entries itself. Sets their
 * `on_timeline`. */
GPtrArray *timeline_take_events(Workload *workload, const char *uid);
