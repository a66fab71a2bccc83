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
} KubeEventsHandler;

typedef struct KubeEvents KubeEvents;

/* Borrows `collection` and `handler`. */
KubeEvents *kube_events_new(const KubeCollection *collection, const char *version,
                            const KubeEventsHandler *handler, void *data);
void kube_events_free(KubeEvents *events);

/* The steady time up to which no change can have been missed; 0 until it has opened. */
gint64 kube_events_current_at(const KubeEvents *events);
