/* The two changes to a pod template that every kind shares: a restart, and a return to an earlier
 * revision. Both patch the draft's subject, and leave the outcome and the command to the kind. */
#pragma once

#include "model/actions/plan_builder.h"

#define REWRITE_AT_ZERO "It is scaled to zero, so no pod starts until it is scaled up."
#define REWRITE_ONLY_POD "It has one replica, so nothing serves until the new pod is ready."

/* Writes kubectl's restart stamp. */
void rewrite_restart(PlanBuilder *builder);

typedef struct {
    bool restart; /* Adds a new stamp to today's. */
    /* The subject's template lacks the defaults that revisions have, and so cannot be compared. */
    bool undefaulted;
} RewriteStyle;

/* Lists the edited side's revisions, and puts back the template of the one that is asked for or
 * suggested, with today's stamps. False if it got no further than the list. */
bool rewrite_rollback(PlanBuilder *builder, const RewriteStyle *style);

/* For a kind with spec.paused: refuses, and returns true, if `object` has it set. */
bool rewrite_refuse_paused(PlanBuilder *builder, json_object *object);
