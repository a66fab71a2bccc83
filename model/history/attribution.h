/* Who did it. A wrong name is worse than none. */
#pragma once

#include "model/objects/config_object.h"
#include "model/objects/workload_object.h"

/* The author of one watched write, which made `changes` to the template and the settings. */
Author attribute_write(const Update *update, const GPtrArray *changes);

/* Whether the replica count was changed through the scale subresource. */
bool attribute_is_scale(const Update *update);
/* Who did that. */
Author attribute_scale(const Update *update);

/* A revision whose write was not watched. */
typedef struct {
    const Actors *actors;
    const WorkloadObject *object;
    const GPtrArray *helm_revisions;
    const RevisionRecord *rollout;  /* With its time, its templates and its change-cause. */
    const RevisionRecord *previous; /* Or NULL. */
    const GPtrArray *later;         /* The templates of the revisions after it. */
    Time next;                      /* When the next one began, or 0. */
} RevisionEvidence;

/* `written` becomes the time of the author's last write, or 0. */
Author attribute_revision(const RevisionEvidence *evidence, Time *written);
