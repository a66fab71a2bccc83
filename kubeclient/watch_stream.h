/* One watch request: the changes after a resource version, for as long as the server keeps on. */
#pragma once

#include "kubeclient/list.h"
#include "kubeclient/watch.h"

/* Each may free the stream. */
typedef struct {
    void (*opened)(void *data);
    /* `object` is NULL for a bookmark, which only moves the version. */
    void (*changed)(KubeChange change, json_object *object, const char *version, void *data);
    /* Must free the stream. An ERROR event ends it as the HTTP error that it holds. */
    void (*ended)(const KubeOutcome *outcome, void *data);
} KubeWatchStreamHandler;

typedef struct KubeWatchStream KubeWatchStream;

/* Borrows `collection` and `handler`. */
KubeWatchStream *kube_watch_stream_new(const KubeCollection *collection, const char *version,
                                       const KubeWatchStreamHandler *handler, void *data);
void kube_watch_stream_free(KubeWatchStream *events);

/* The steady time up to which no change can have been missed; 0 until it has opened. */
gint64 kube_watch_stream_current_at(const KubeWatchStream *events);
