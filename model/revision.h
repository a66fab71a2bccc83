/* A ReplicaSet or a ControllerRevision. */
#pragma once

#include "model/object.h"
#include "model/template.h"

typedef struct {
    Object object;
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
