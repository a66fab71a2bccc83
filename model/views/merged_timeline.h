/* Many workloads' timelines as one, in which what happened to many at once is a single entry. */
#pragma once

#include "model/workload/workload.h"

enum {
    OVERVIEW_MAX_ENTRIES = 2000, /* The newest are kept. */
    OVERVIEW_CROWD = 3,          /* So many workloads, all within OVERVIEW_SPELL of the first. */
    OVERVIEW_SPELL = 5 * MINUTE,
};

typedef struct {
    /* Copies, oldest first, without those about single pods. A crowd's `workload` is
     * "30 workloads", its summary names them, and it has no `uid`. */
    GPtrArray *entries;
    GArray *rollouts; /* Time, one for each rollout, crowded or not. */
    bool cut;         /* There were more than OVERVIEW_MAX_ENTRIES. */
} Overview;

/* `gaps` may be NULL. With `qualified`, a workload is "namespace/name". */
Overview *overview_new(const GPtrArray *workloads, const GPtrArray *gaps, bool qualified);
void overview_free(Overview *overview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Overview, overview_free)
