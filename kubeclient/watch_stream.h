/* One watch request, which delivers the changes after a resourceVersion until the server ends
 * it. */
#pragma once

#include "kubeclient/list.h"
#include "kubeclient/watch.h"

/* Each callback may free the stream. */
typedef struct {
    void (*opened)(void *data);
    /* `object` is NULL for a bookmark, which only moves the version. */
    void (*changed)(KubeChange change, json_object *object, const char *version, void *data);
    /* This callback must free the stream. An ERROR event is reported here, as the HTTP error that
     * it holds. */
    void (*ended)(const KubeOutcome *outcome, void *data);
} KubeWatchStreamHandler;

typedef struct KubeWatchStream KubeWatchStream;

/* Borrows `collection` and `handler`. */
KubeWatchStream *kube_watch_stream_new(const KubeCollection *collection, const char *version,
                                       const KubeWatchStreamHandler *handler, void *data);
void kube_watch_stream_free(KubeWatchStream *stream);

/* Returns the steady time up to which no change can have been missed, or 0 if the stream has not
 * opened. */
gint64 kube_watch_stream_current_at(const KubeWatchStream *stream);
