/* Many workloads' timelines as one, in which what happened to many at once is a single entry. */
#pragma once

#include "model/workload.h"

enum {
    STORY_MAX_ENTRIES = 2000, /* The newest are kept. */
    STORY_CROWD = 3,          /* So many workloads, each within STORY_SPELL of the one before. */
    STORY_SPELL = 2 * MINUTE,
};

typedef struct {
    /* Copies, oldest first, without those about single pods. A crowd's `workload` is
     * "30 workloads", and its summary names them. */
    GPtrArray *entries;
    GArray *rollouts; /* Time, one for each rollout, crowded or not. */
    bool cut;         /* There were more than STORY_MAX_ENTRIES. */
} Story;

/* `gaps` may be NULL. With `qualified`, a workload is "namespace/name". */
Story *story_new(const GPtrArray *workloads, const GPtrArray *gaps, bool qualified);
void story_free(Story *story);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Story, story_free)
