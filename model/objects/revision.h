/* A ReplicaSet or a ControllerRevision. */
#pragma once

#include "model/store/object.h"
#include "model/types/pod_template.h"

/* The value of whichever of those labels is in `labels`, as a shared string; or NULL. */
char *revision_hash_in(struct json_object *labels);

/* Takes out of a raw ReplicaSet's template the labels and annotations by which Argo Rollouts marks
 * its pods as canary or stable for a time, and the anti-affinity by which it keeps them from the
 * stable pods. */
void revision_drop_passing_marks(struct json_object *raw);

typedef struct {
    Object meta;
    int number;
    GArray *earlier; /* int: the numbers it had before it was reused; or NULL. */
    char *hash;      /* Shared: the label that its pods bear. */
    Template *template;
    char *change_cause;
    int desired; /* These three are -1 for a ControllerRevision, which keeps no counts. */
    int total;
    int ready;
    Time written;  /* The controller's last write to its spec or metadata. */
    Time reported; /* The last change to its counts. */
    char *refusal; /* Why its pods cannot be created, in the server's words; or NULL. */
    Time refused_since;
} Revision;
