/* Turns a cluster into observations: opens one watch for each resource and namespace, and redacts
 * every object. */
#pragma once

#include "app/session/options.h"
#include "model/model.h"
#include "model/redact/redact.h"
#include "model/types/observation.h"

/* The pointers must outlive the WatchSet. Neither callback may free the WatchSet. */
typedef struct {
    KubeClient *client;
    const Redactor *redactor;
    const Model *model; /* Says which part of each source to read; see model_part(). */
    const char *const *namespaces;
    SecretsMode secrets;
    bool latest; /* Workloads are listed with every write so far, not from a cache that may lag. */
    bool once;   /* Lists, and does not watch. */
    /* The other sources start after the list of Deployments, so that the rows do not wait for the
     * server to encode every pod. */
    bool workloads_first;
    /* `fail` is not called for a 429 or a 5xx, so the caller must give up by itself. */
    bool outwaits_busy_server;

    /* First called once the server has answered or failed, so that the server's clock is known if
     * it can be. */
    void (*observe)(const Observation *observation, void *data);
    /* Called at most once: the server was never reached, or no kind of workload can be read. */
    void (*fail)(const GError *error, void *data);
    /* Whether a workload reads this ConfigMap, whose writes are then delivered with its data. */
    bool (*is_read)(const char *namespace, const char *name, void *data);
    void *data;
} WatchSetSpec;

typedef struct WatchSet WatchSet;

WatchSet *watch_set_new(const WatchSetSpec *spec);
void watch_set_free(WatchSet *watches);

/* Whether every source has had its first answer. */
bool watch_set_answered(const WatchSet *watches);

/* Tells that the client is connected. If that was quick, round trips are cheap, and a small source
 * is not worth reading whole in place of its part. */
void watch_set_note_connection(WatchSet *watches);
/* Whether a source waits for the model to say which part of it is needed. */
bool watch_set_awaits_parts(const WatchSet *watches);
/* Starts those sources, and starts over with each one that lacks some of its part. Call this after
 * a reconcile. */
void watch_set_read_parts(WatchSet *watches);

/* Delivers the namespace's Events that the last list left out only because their reasons are
 * routine for pods. Asks once for each such list. */
void watch_set_complete_events(WatchSet *watches, const char *namespace);

/* Delivers the ConfigMap once more, with its data. */
void watch_set_fetch_data(WatchSet *watches, const Object *configmap);
bool watch_set_is_fetching(const WatchSet *watches);

/* Delivers `observation` as if it came from the watch that covers `object`. */
void watch_set_deliver(const WatchSet *watches, const Object *object, Observation observation);
