/* A Kubernetes Event. Repeats are merged into one, so only the first and the last have a time. */
#pragma once

#include "model/store/object.h"
#include "model/types/timeline_entry.h"

typedef struct {
    Object meta;
    char *reason;  /* Shared; never NULL. */
    char *message; /* Likewise. */
    bool warning;
    int count;
    Time first;
    Time last;
    bool watched;     /* Its last repeat was seen as it happened. */
    bool on_timeline; /* That repeat has been considered for the timeline. */
} Event;

/* Oldest first; for g_ptr_array_sort(). */
int event_compare(gconstpointer one, gconstpointer other);

/* A line of the timeline at its last repeat, which says so if there were others. */
Entry *event_entry(const Event *event, EntryType type, const char *actor, const char *summary);
