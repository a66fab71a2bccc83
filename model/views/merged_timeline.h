/* Many workloads' timelines as one, in which what happened to many at once is a single entry. */
#pragma once

#include "model/workload/workload.h"

enum {
    MERGED_MAX_ENTRIES = 2000, /* The newest are kept. */
    MERGED_GROUP_SIZE = 3,     /* So many workloads, all within MERGED_SPELL of the first. */
    MERGED_SPELL = 5 * MINUTE,
};

typedef struct {
    /* Copies, oldest first, without those about single pods. A crowd's `workload` is
     * "30 workloads", its summary names them, and it has no `uid`. */
    GPtrArray *entries;
    GArray *rollouts; /* Time, one for each rollout, crowded or not. */
    bool cut;         /* There were more than MERGED_MAX_ENTRIES. */
} MergedTimeline;

/* `gaps` may be NULL. With `qualified`, a workload is "namespace/name". */
MergedTimeline *merged_timeline_new(const GPtrArray *workloads, const GPtrArray *gaps,
                                    bool qualified);
void merged_timeline_free(MergedTimeline *merged_timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MergedTimeline, merged_timeline_free)
