/* Turns a cluster into observations: one watch for each resource and namespace, and every object
 * through the cleaning stage. */
#pragma once

#include "app/session/options.h"
#include "model/model.h"
#include "model/redact/redact.h"
#include "model/types/observation.h"

/* What it points to must outlive the feed. Neither callback may free the feed. */
typedef struct {
    KubeClient *client;
    const Redactor *redactor;
    const char *const *namespaces;
    SecretsMode secrets;
    bool latest; /* Workloads are listed with every write so far, not from a cache that may lag. */
    bool once;   /* Lists, and does not watch. */

    /* The first call comes once the server has answered or failed to, and so its clock is known. */
    void (*observe)(const Observation *observation, void *data);
    /* At most once: the server was never reached, or no kind of workload can be read. */
    void (*fail)(const GError *error, void *data);
    void *data;
} WatchSetSpec;

typedef struct WatchSet WatchSet;

WatchSet *watch_set_new(const WatchSetSpec *spec);
void watch_set_free(WatchSet *watches);

/* Whether every source has had its first answer. */
bool watch_set_answered(const WatchSet *watches);

/* Delivers `observation` as if it came from the watch that covers `object`. */
void watch_set_deliver(const WatchSet *watches, const Object *object, Observation observation);
