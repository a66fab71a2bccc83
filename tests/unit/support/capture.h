/* Replays what a real controller or operator wrote in the lab.
 *
 * Each file in controllers/ is JSON Lines, gzipped: the events of one namespace's watches
 * (time, resource, type, object), and marks (time, mark) at the moments worth checking. */
#pragma once

#include "tests/unit/support/raw_cluster.h"

typedef struct {
    RawCluster *watcher; /* A viewer who has been there from the start. */
    json_object *lines;
    size_t played;
} Capture;

Capture *capture_open(const char *name);
void capture_free(Capture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Capture, capture_free)

/* Plays on to `mark`, and fails the test if none is left of that name; with NULL, to the end. */
void capture_play_to(Capture *capture, const char *mark);

/* A viewer who starts now, and lists the objects that the watcher has. */
RawCluster *capture_late_viewer(const Capture *capture);
