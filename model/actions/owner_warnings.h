/* Who else decides what an object looks like, and may undo a change to it. */
#pragma once

#include "model/actions/plan_builder.h"

/* Warns of each owner of the draft's subject, with the command that makes the change last. */
void owners_warn(PlanBuilder *builder);
