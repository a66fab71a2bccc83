/* A ReplicaSet or a ControllerRevision. */
#pragma once

#include "model/store/object.h"
#include "model/types/pod_template.h"

/* The interned value of whichever of REVISION_HASH_LABELS is in `labels`, or NULL. */
char *revision_hash_in(struct json_object *labels);

/* Removes what Argo Rollouts temporarily adds to a raw ReplicaSet's template: the labels and
 * annotations that mark pods as canary or stable, and the anti-affinity to the stable pods. */
void revision_drop_injected_fields(struct json_object *raw);

typedef struct {
    Object meta;
    int number;
    GArray *earlier; /* int: the revision's numbers before it was reused; or NULL. */
    char *hash;      /* Interned: the hash label of its pods. */
    Template *template;
    char *change_cause;
    int desired; /* These three are -1 for a ControllerRevision, which keeps no counts. */
    int total;
    int ready;
    Time written;  /* The controller's last write to its spec or metadata. */
    Time reported; /* The last change to its status. */
    char *refusal; /* The server's reason for refusing to create its pods, or NULL. */
    Time refused_since;
} Revision;

/* Makes a revision that stands for a Job. It is not in the store. */
Revision *revision_of_job(const Object *job, Template *template, int number);
