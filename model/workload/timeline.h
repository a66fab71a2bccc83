/* A workload's timeline, which is kept in order and bounded. */
#pragma once

#include "model/workload/workload.h"

/* Adds a copy of `entry` to the timeline. Tokens in its summary become labels. */
void timeline_add(Workload *workload, const Entry *entry);
/* The same for an entry that has been told already: the listener does not get it again. */
Entry *timeline_restore(Workload *workload, const Entry *entry);
/* Tells the Events about the object with `uid` that have not been told. */
void timeline_add_events(Workload *workload, const char *uid, EntryType type, const char *actor);
/* Those Events, oldest first, for a caller that words them itself. They then count as told. */
GPtrArray *timeline_take_events(Workload *workload, const char *uid);
