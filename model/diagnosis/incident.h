/* An incident is one cause with a warning or an error on two or more workloads, or a release that
 * its own tool reports as failed. model_incidents() lists them.
 *
 * An Incident is valid until the next observation or reconcile: keep its id, and find it again with
 * model_incident(). The model announces an ENTRY_INCIDENT when one begins and an ENTRY_RESOLVED
 * when it ends; both have the id in Entry.incident, and no uid. */
#pragma once

#include "model/releases/release.h"

struct Incident {
    /* "secret/shop/creds", "node/n1", "release/helm/shop/shop": the id of the cause with which it
     * began. So it is the same in every run, and again when the same cause comes back. */
    const char *id;
    ObjectRef cause; /* For several lost nodes, the first that is still lost. */
    Severity severity;
    Time since;       /* When the first of its troubles began. */
    guint size;       /* How many workloads it troubles; 0 for a release that made none. */
    FindingCode code; /* The most common finding among them; FINDING_NONE if there is none. */
    char *title;      /* "Secret creds", "2 nodes" */
    char *summary;    /* One line, which names the cause and holds no age. */
    char *advice;     /* Commands are between backquotes. */
    Release *release; /* If the cause is a release; else NULL. */
    bool failed_before_rollout; /* That release failed, and no trouble began with a new revision. */

    /* Only model/diagnosis/ uses the members below. It keeps an Incident for every cause. One that
     * is not active has `stands` false, and of the members above only `size` and `release`. */
    bool stands;
    bool dirty;
    GPtrArray *causes;            /* Cause, the oldest first. */
    GSequence *blames;            /* Blame, the oldest first. */
    guint by_code[FINDING_COUNT]; /* Workloads by finding, and those with an error. */
    guint errors;
};

/* The type of its cause, as in JSON: "secret", "release", "workload". */
const char *incident_cause_type(const Incident *incident);
/* Whether `object` is its cause, or one of them. */
bool incident_has_cause(const Incident *incident, ObjectRef object);
/* The ObjectRef of each cause that still troubles a workload. The caller owns the array. */
GPtrArray *incident_causes(const Incident *incident);
/* The workloads that it troubles, in the table's order. The caller owns the array. */
GPtrArray *incident_workloads(const Incident *incident);
/* The workload's worst finding that belongs to the incident, or NULL. */
const Finding *incident_finding(const Incident *incident, const Workload *workload);

/* The incident that the finding belongs to, or the first of several; or NULL. */
const Incident *finding_incident(const Workload *workload, const Finding *finding);
/* The incident of the workload's worst finding that belongs to one, or NULL. */
const Incident *workload_incident(const Workload *workload);
/* The incident whose cause is the release, or NULL. */
const Incident *release_incident(const Release *release);

/* The revision with which `finding` began, whoever made it. NULL if there is none, or if something
 * outside the template explains the finding. */
const RevisionRecord *blame_any_revision(const Workload *workload, const Finding *finding);

/* The worst first, then the oldest; for g_ptr_array_sort(). */
int incident_compare(gconstpointer one, gconstpointer other);
