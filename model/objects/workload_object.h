/* An object that keeps pods running from a template: a Deployment, a StatefulSet and so on. */
#pragma once

#include "model/objects/autoscaler.h"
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
    Object meta;
    gint64 generation;
    Template *template;
    Fields *settings;    /* FIELD_REPLICAS, FIELD_PAUSED and workload.annotations[KEY]. */
    Fields *labels;      /* labels[KEY] */
    GPtrArray *managers; /* Manager, without those of the status. */
    History *history;    /* Handed on from version to version. */

    /* workload_object_read() fills these as for a Deployment; a kind corrects what differs. */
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
} WorkloadObject;

#define PROJECT_WORKLOAD_METADATA                                                                  \
    PROJECT_IDENTITY                                                                               \
    "generation,deletionTimestamp,finalizers,labels," PROJECT_OWNER "," PROJECT_ANNOTATIONS        \
    ",managedFields{manager,time,subresource,fieldsV1{f:spec,f:metadata{f:annotations}}}}"

#define ARGOCD_TRACKING_ID "argocd.argoproj.io/tracking-id"

/* For a kind's Resource.read. */
WorkloadObject *workload_object_read(const Resource *resource, struct json_object *redacted);

const char *workload_object_annotation(const WorkloadObject *object, const char *key);

/* The name of the Helm release that it belongs to, or NULL. */
const char *workload_object_release(const WorkloadObject *object);
/* That release's revisions, in no order; or NULL. `subscriber` is as for store_read(). */
const GPtrArray *workload_object_helm_revisions(const WorkloadObject *object, Store *store,
                                                Subscriber *subscriber);
/* Its autoscaler, or NULL. */
Autoscaler *workload_object_autoscaler(const WorkloadObject *object, Store *store,
                                       Subscriber *subscriber);
/* Whether Argo CD's tracking-id names another object than this one. It was then copied there, as
 * Flagger copies it to a primary, and Argo CD ignores it. `id` may be NULL. */
bool workload_object_tracking_is_foreign(const Object *object, const char *id);
/* The GitOps controller whose marks it bears, or NULL. */
const Actor *workload_object_gitops(const WorkloadObject *object, const Actors *actors);
