/* One row of the table: a workload object, or two for a canary, with all related objects. A
 * Workload is consistent after model_reconcile(). It is freed after its object is deleted, so keep
 * the uid and not the pointer. */
#pragma once

#include "model/objects/config_object.h"
#include "model/objects/helm_revision.h"
#include "model/objects/pod.h"
#include "model/objects/revision.h"
#include "model/objects/service.h"
#include "model/objects/workload_object.h"
#include "model/redact/mask.h"
#include "model/store/store.h"
#include "model/types/finding.h"
#include "model/types/log_counts.h"
#include "model/types/release_ref.h"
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
    GPtrArray *pods; /* Pod, including terminating and finished ones. */
    int total;       /* Active pods. This and `ready` are -1 if not known. */
    int ready;
    WorkloadObject *job; /* The Job that this stands for, in a kind that runs Jobs; else NULL. */
} RevisionPods;

/* One workload object with its revisions. */
typedef struct Side {
    WorkloadObject *object;
    const Kind *kind;       /* The kind of `object`. */
    const char *role;       /* "canary", "primary"; NULL where there is one side. */
    GPtrArray *revisions;   /* RevisionPods, oldest first. */
    RevisionPods *current;  /* The revision with the object's template, or NULL. */
    bool template_observed; /* Its controller has seen the last write to `template_source`. */
    Counts counts;
    WorkloadObject
        *template_source; /* Holds the template: `object`, unless the kind overrides it. */
} Side;

/* One metric by which a canary is judged. */
typedef struct {
    char *name;
    char *value;  /* The last that was reported, or NULL. */
    char *limit;  /* "at most 1", "passes if result[0] >= 0.95"; may be empty. */
    char *result; /* Of the last check, in lower case: "passed", "failed"; or NULL. */
} CanaryMetric;

/* The progress of a canary. A number is -1 if it does not apply. */
typedef struct {
    const char *provider; /* An actor id. */
    char *name;           /* Of the Canary or Rollout. */
    char *phase;          /* As the provider spells it. */
    bool running;         /* A run is under way. */
    bool suspended;
    int weight;
    int step; /* Iteration or step. */
    int steps;
    int failed_checks;
    int threshold;
    GPtrArray *messages; /* The provider's Events, oldest first. */
    char *stable;        /* The versions that are compared; both NULL while none are. */
    char *candidate;
    GPtrArray *metrics; /* CanaryMetric */
    char *next;         /* What the provider does next, or NULL. */
    Time next_at;       /* When it does so; 0 if that does not depend on the time. */
} CanaryProgress;

/* Whether the canary's provider has decided on the current template. */
typedef enum { VERDICT_NONE, VERDICT_PENDING, VERDICT_PROMOTED, VERDICT_REJECTED } Verdict;

typedef struct {
    Service *service;
    int ready; /* This workload's ready pods behind the Service, or -1. */
} ServiceBackends;

typedef struct GitOpsObject GitOpsObject;

struct Workload {
    char *uid; /* These three are interned. */
    char *namespace;
    char *name;
    const Kind *kind; /* The kind in control: Flagger's, for a Deployment under a Canary. */
    GPtrArray *sides; /* Side; the first is `edited`. */
    Side *edited;     /* The side that people change, which gives the row its name and kind. */
    Side *serving;    /* The side that gets the traffic, whose counts the row shows. */
    guint64 version;  /* Rises whenever anything here may have changed. */
    bool evaluated;   /* The past has been rebuilt and the rules have run. */
    Time stale_since; /* Since when the object, its revisions or its pods are unwatched; or 0. */
    bool in_doubt;    /* Evidence is missing for saying that nothing is wrong with it. */

    WorkloadState state;
    int recovering_pods; /* Of all sides; see side_recovering_pods(). */
    bool paused;
    bool is_root;                      /* Other workloads fail because they call this one. */
    int revision;                      /* The edited side's newest revision; 0 if not known. */
    const RevisionRecord *last_change; /* Or NULL. */
    CanaryProgress *canary;            /* Or NULL. */
    Verdict verdict;
    LogComparison *logs; /* NULL unless a rollout is recent, or a log was looked at. */
    GPtrArray *findings; /* Finding, in the order of finding_compare(). */
    GPtrArray *timeline; /* Entry, oldest first. */

    ReleaseRef release;   /* Its `kind` is RELEASE_NONE if no tool has marked the workload. */
    GitOpsObject *gitops; /* The release's Application, Kustomization or HelmRelease; or NULL. */

    Autoscaler *autoscaler;    /* Or NULL. */
    GPtrArray *helm_revisions; /* HelmRevision, oldest first. */
    GPtrArray *services;       /* ServiceBackends */
    /* A Service meant for this workload that selects none of its pods; or NULL. */
    Service *stray_service;
    Service *failed_call; /* The Service that it calls, if that explains its trouble; else NULL. */
    DigestAliases *aliases;

    /* The last version of an object that was deleted while it served; else NULL. The workload then
     * keeps its row for as long as it has a finding. */
    WorkloadObject *deleted;
    Time deleted_at;
};

/* False for a side of another workload, and for a deleted one without findings. */
bool workload_has_row(const Workload *workload);

/* The worst active finding, or NULL. */
const Finding *workload_worst(const Workload *workload);
/* The table's order: by rank, the lowest first, then by name. For g_ptr_array_sort(). */
int workload_rank(const Workload *workload);
int workload_compare(gconstpointer one, gconstpointer other);

/* The revision that has, or once had, this number; or NULL. */
const RevisionPods *side_revision(const Side *side, int number);

/* The pods of the current revision; NULL if there is none. */
const GPtrArray *side_new_pods(const Side *side);
/* How many pods started, and read their environment, before `time`. `revision` may be NULL. */
int revision_pods_older_than(const RevisionPods *revision, Time time);
/* Whether the side's pods and revisions have been listed. */
bool workload_knows_pods(const Workload *workload, const Side *side);

/* The source that covers a resource in the workload's namespace, or NULL. */
const Source *workload_source(const Workload *workload, const Resource *resource);
/* Whether the resource has been listed, so that an object missing from the store does not exist. */
bool workload_knows(const Workload *workload, const Resource *resource);

/* Whether the workload has changes that model_reconcile() has not yet handled. */
bool workload_is_pending(const Workload *workload);

/* "revision 3", or "Job report-29000160". */
char *revision_pods_name(const RevisionPods *revision);

const Actors *workload_actors(const Workload *workload);
