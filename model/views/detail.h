/* What the tabs, `status NAME` and reports say of a workload, worked out when it is asked for.
 * Each result is the caller's, and is ready to show: it holds labels, never tokens. */
#pragma once

#include "model/workload/workload.h"

/* Short sentences: which revisions serve, why ready and available differ, why new pods are not
 * ready, and the ready pods behind each Service. */
GPtrArray *detail_serving(const Workload *workload);

/* One sentence on where knowledge of the past ends. */
char *detail_horizon(const Workload *workload, Time now);

/* How a revision fared, as far as anything shows. */
RevisionResult revision_result(const Workload *workload, const Side *side,
                               const RevisionRecord *record);
const char *revision_result_name(RevisionResult result);

/* A value is NULL on the side that lacks the field. */
typedef struct {
    char *path;
    char *before;
    char *after;
    bool stamp;
} DiffLine;

void diff_line_free(gpointer data);

/* DiffLine. Literal values stay hidden unless `reveal` is given. */
GPtrArray *detail_diff(const Workload *workload, const Template *before, const Template *after,
                       const Mask *reveal);

typedef struct {
    char *key;
    char *value; /* NULL if it has been removed. */
    bool on_template;
    char *writers; /* "helm, doppler"; empty if not known. */
    int writes;
    int rollouts; /* Those in which nothing but annotations changed, this one among them. */
    Time last;
} AnnotationRow;

/* AnnotationRow, the busiest first. */
GPtrArray *detail_annotations(const Workload *workload);

typedef enum {
    FRESHNESS_UNKNOWN, /* It or the pods cannot be read, or its last write may have changed nothing.
                        */
    FRESHNESS_MISSING,
    FRESHNESS_CURRENT,
    FRESHNESS_REFRESHED, /* It is mounted, and the kubelet keeps it up to date. */
    FRESHNESS_STALE,
} ConfigFreshness;

typedef struct {
    const char *kind; /* "Secret" or "ConfigMap" */
    char *name;
    bool at_start;
    const char *managed_by; /* Its operator's id, or NULL. */
    char *version;          /* The operator's, as a label; or NULL. */
    Time created;
    Time changed; /* 0 if no change shows. */
    Author author;
    ConfigFreshness freshness;
    int stale_pods;
} ConfigRow;

/* ConfigRow, for each Secret and ConfigMap that the serving template reads. */
GPtrArray *detail_configs(const Workload *workload);
