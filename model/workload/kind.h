/* A kind of workload. Each is one file in kinds/ and one row of the table in kinds/kinds.c;
 * nothing outside that folder branches on kinds. */
#pragma once

#include "model/types/history.h"
#include "model/types/resource.h"

typedef struct Workload Workload;
typedef struct RuleContext RuleContext;
typedef struct Planner Planner;

typedef struct Kind {
    const char *name;  /* "Deployment" */
    const char *words; /* What NAME may start with, the usual one first: "deployment deploy". */
    bool is_default;   /* Its workloads are shown without their kind, and no role may lack it. */
    const Resource *resource;
    const Resource *revisions; /* ReplicaSets or ControllerRevisions. */

    /* Set only for a kind, such as Flagger's, whose objects are no controllers but take over a
     * workload of another kind: whether one has taken this one. */
    bool (*claims)(Workload *workload);
    /* Optional. Joins further controllers, picks the side that serves, and sets the canary. */
    void (*gather)(Workload *workload);
    /* Optional. Runs after the common rules: raises the kind's own findings, tells its Events,
     * and may correct the workload's state. */
    void (*evaluate)(RuleContext *context);
    /* Optional. Corrects how a revision of the edited side fared, from what its pods show. */
    RevisionResult (*correct_result)(const Workload *workload, const RevisionRecord *rollout,
                                     RevisionResult shown);

    const Planner *planner; /* Its actions; see actions/. */
} Kind;

/* Whether these are the objects of the default kind. */
bool resource_is_default_kind(const Resource *resource);
/* NULL past the last. */
const Kind *kind_at(guint index);
/* The kind whose controllers these are, or NULL. */
const Kind *resource_kind(const Resource *resource);
