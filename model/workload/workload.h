/* One row of the table: a controller, or two for a canary, with all that belongs to them.
 * It is whole after model_reconcile(), and freed after its controller is deleted: keep the uid. */
#pragma once

#include "model/objects/config_object.h"
#include "model/objects/helm_revision.h"
#include "model/objects/pod.h"
#include "model/objects/revision.h"
#include "model/objects/service.h"
#include "model/objects/workload_object.h"
#include "model/redact/digest_aliases.h"
#include "model/store/store.h"
#include "model/types/finding.h"
#include "model/workload/kind.h"
#include "util/each.h"

/* The worst first. */
typedef enum {
    STATE_DOWN,
    STATE_STUCK,
    STATE_DEGRADED,
    STATE_ROLLING,
    STATE_PAUSED,
    STATE_HEALTHY,
    STATE_IDLE,
} WorkloadState;

const char *workload_state_name(WorkloadState state);

/* A revision and its pods. */
typedef struct {
    Revision *object;
    GPtrArray *pods; /* Pod, in no order, terminating and finished ones too. */
    int total;       /* Active pods; both are -1 where they are not known. */
    int ready;
} RevisionPods;

/* One controller with its revisions. */
typedef struct {
    WorkloadObject *object;
    const Kind *kind;      /* The controller's own. */
    const char *role;      /* "canary", "primary"; NULL where there is one side. */
    GPtrArray *revisions;  /* Cohort, oldest first. */
    RevisionPods *current; /* The one with the controller's template; NULL while there is none. */
    Counts counts;
    WorkloadObject
        *template_source; /* Where its template is written: `object`, unless a kind says so. */
} Side;

/* How far a canary has come. The numbers are -1 where they do not apply. */
typedef struct {
    const char *provider; /* An actor id. */
    char *name;           /* Of the Canary or Rollout. */
    char *phase;          /* In the provider's word. */
    bool running;         /* A run is under way. */
    bool suspended;
    int weight;
    int step; /* Iteration or step. */
    int steps;
    int failed_checks;
    int threshold;
    GPtrArray *messages; /* Event, oldest first: the provider's own words. */
} CanaryProgress;

/* Whether the provider has decided on the template that is there now. */
typedef enum { VERDICT_NONE, VERDICT_PENDING, VERDICT_PROMOTED, VERDICT_REJECTED } Verdict;

typedef struct {
    Service *service;
    int ready; /* This workload's ready pods behind it, or -1. */
} ServiceBackends;

struct Workload {
    char *uid;
    char *namespace;
    char *name;
    const Kind *kind; /* The one that runs it: Flagger's, for a Deployment under a Canary. */
    GPtrArray *sides; /* Side; the first is `edited`. */
    Side *edited;     /* The controller that people change. It gives the row its name and kind. */
    Side *serving;    /* The one that gets the traffic, whose counts the row shows. */
    guint64 version;  /* Rises whenever anything here may have changed. */
    bool evaluated;   /* Its past is rebuilt and its findings are in. */
    Time stale_since; /* Not 0 while its controller or its pods cannot be followed. */

    WorkloadState state;
    bool paused;
    int revision;                      /* The newest of the side that serves; 0 if not known. */
    const RevisionRecord *last_change; /* Or NULL. */
    CanaryProgress *canary;            /* Or NULL. */
    Verdict verdict;
    GPtrArray *findings; /* Finding, in the order of finding_compare(). */
    GPtrArray *timeline; /* Entry, oldest first. */

    Autoscaler *autoscaler;    /* Or NULL. */
    GPtrArray *helm_revisions; /* Release, oldest first. */
    GPtrArray *services;       /* Endpoint */
    Service *stray_service; /* One that was meant for its pods and selects none of them, or NULL. */
    DigestAliases *aliases;

    /* The last version of a controller that was deleted while it served; else NULL. The workload
     * then keeps its row for as long as it has a finding. */
    WorkloadObject *deleted;
    Time deleted_at;
};

/* The worst standing finding, or NULL. */
const Finding *workload_worst(const Workload *workload);
/* The table's order: by rank, the lowest first, then by name. For g_ptr_array_sort(). */
int workload_rank(const Workload *workload);
int workload_compare(gconstpointer one, gconstpointer other);

/* The cohort that has, or once had, this revision number; or NULL. */
const RevisionPods *side_revision(const Side *side, int number);

/* The pods of the current revision; NULL if there is none. */
const GPtrArray *side_new_pods(const Side *side);
/* How many pods started, and read their environment, before `time`. `revision` may be NULL. */
int revision_pods_older_than(const RevisionPods *revision, Time time);
/* Whether the side's pods can be seen. */
bool workload_knows_pods(const Workload *workload, const Side *side);

/* The source of its pods or of its revisions, if that cannot be read; else NULL. With no finding
 * such a workload is not known to be well. */
const Source *workload_missing_evidence(const Workload *workload);

/* The source that covers a resource in the workload's namespace, or NULL. */
const Source *workload_source(const Workload *workload, const Resource *resource);
/* Whether that source has been listed, so that an object which is not there does not exist. */
bool workload_knows(const Workload *workload, const Resource *resource);

/* Whether it has changes that model_reconcile() has not yet reached. */
bool workload_is_pending(const Workload *workload);

const Actors *workload_actors(const Workload *workload);
