/* Replays the watch events that were captured from a real controller or operator.
 *
 * Each file in controllers/ is gzipped JSON Lines. A line is a watch event of one namespace (time,
 * resource, type, object), or a mark (time, mark) at a moment that tests check. */
#pragma once

#include "tests/unit/support/raw_cluster.h"

typedef struct {
    RawCluster *watcher; /* A model that has watched from the start. */
    json_object *lines;
    size_t played;
    gint64 grace;
} Capture;

Capture *capture_open(const char *name);
/* Opens a file in tests/fixtures/gitops/. Resources that the model does not read are skipped. */
Capture *capture_open_gitops(const char *name);
/* Opens a file in tests/fixtures/kubelet/, which `./dev kubelet capture` writes. Its marks are
 * "healthy", "changed", "shown" and "end". A line (time, log) holds the reply to a log request. */
Capture *capture_open_kubelet(const char *name, gint64 grace);
void capture_free(Capture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Capture, capture_free)

/* Plays up to the next `mark`, and fails the test if there is none. NULL plays to the end. */
void capture_play_to(Capture *capture, const char *mark);
/* Plays the next line, or lets a second pass if it is not due yet. Returns false at the end. */
bool capture_step(Capture *capture);

/* A model that starts now, and lists the objects that the watcher has. */
RawCluster *capture_late_viewer(const Capture *capture);
