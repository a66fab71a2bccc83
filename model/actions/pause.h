/* Pausing and resuming, for the kinds that have a flag for it in their spec. */
#pragma once

#include "model/actions/plan_builder.h"

#define PAUSE_RESUMED_AT "rollscope/resumed-at"

/* Sets or clears spec.`flag` of the draft's subject, as the action asks. False, with a refusal,
 * if it is that way already. */
bool pause_switch(PlanBuilder *builder, const char *flag);
