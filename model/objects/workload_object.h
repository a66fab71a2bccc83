/* An object that keeps pods running from a template: a Deployment, a StatefulSet and so on. */
#pragma once

#include "model/objects/managed_fields.h"
#include "model/objects/service.h"
#include "model/store/store.h"
#include "model/types/history.h"

/* -1 where it is not known. */
typedef struct {
    int desired;
    int total;
    int updated;
    int updated_ready;
    int ready;
    int available;
} Counts;

typedef struct {
    Object object;
    gint64 generation;
    Template *template;
    Fields *settings;    /* FIELD_REPLICAS, FIELD_PAUSED and workload.annotations[KEY]. */
    Fields *labels;      /* labels[KEY] */
    GPtrArray *managers; /* Manager, without those of the status. */
    History *history;    /* Handed on from version to version. */

    /* controller_read() fills these as for a Deployment; a kind corrects what differs. */
    Counts counts;
    bool observed; /* The status is about this generation. */
    bool complete; /* Every wanted pod is of this template, and no other is left. */
    bool paused;
    int min_ready_seconds;
    int revision;          /* The number that the controller gives its newest revision, or 0. */
    char *current_hash;    /* Shared: that revision's hash or name, where the status says. */
    char *refusal;         /* Why it cannot create pods or a revision, in the server's words. */
    Time refused_since;    /* Goes with `refusal`. */
    Time deadline_expired; /* When it gave up waiting for progress, or 0. */
    int deadline_seconds;  /* 0 if it has none. */
    int collisions;

    Time deleting;    /* When it was told to go, while finalizers hold it; or 0. */
    char *finalizers; /* Shared: their names, separated by spaces, while it is held. */
    bool was_serving; /* It had a ready pod at its last version before any deletion. */

    gpointer detail; /* The kind's own, freed with `free_detail`. */
    GDestroyNotify free_detail;
} Controller;

#define SHAPE_CONTROLLER_METADATA                                                                  \
    SHAPE_IDENTITY                                                                                 \
    "generation,deletionTimestamp,finalizers,labels," SHAPE_OWNER "," SHAPE_ANNOTATIONS            \
    ",managedFields{manager,time,subresource,fieldsV1{f:spec,f:metadata{f:annotations}}}}"

#define ARGOCD_TRACKING_ID "argocd.argoproj.io/tracking-id"

/* For a kind's Resource.read and Resource.update. */
Controller *controller_read(const Resource *resource, struct json_object *cleaned);
void controller_update(const Update *update);

const char *controller_annotation(const Controller *controller, const char *key);

/* The name of the Helm release that it belongs to, or NULL. */
const char *controller_release(const Controller *controller);
/* That release's revisions, in no order; or NULL. `reader` is as for store_read(). */
const GPtrArray *controller_releases(const Controller *controller, Store *store, Workload *reader);
/* Its autoscaler, or NULL. */
Autoscaler *controller_autoscaler(const Controller *controller, Store *store, Workload *reader);
/* Whether Argo CD's tracking-id names another object than this one. It was then copied there, as
 * Flagger copies it to a primary, and Argo CD ignores it. `id` may be NULL. */
bool controller_tracking_is_foreign(const Object *object, const char *id);
/* The GitOps controller whose marks it bears, or NULL. */
const Actor *controller_gitops(const Controller *controller, const Actors *actors);
