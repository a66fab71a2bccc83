/* Keeps a side's rollouts in step with its revisions. A revision that came of a watched write has
 * that write's author; any other is rebuilt from what the cluster still holds. */
#pragma once

#include "model/workload/workload.h"

void revisions_follow(Workload *workload, Side *side, Time now);

enum { COLLISIONS_OF_A_RUNAWAY = 3 };

/* Whether the controller makes revision after revision and recognises none as its own. */
bool side_runs_away(const Side *side);
