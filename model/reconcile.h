/* The two steps in which a workload is brought up to date with the store. */
#pragma once

#include "model/workload/workload.h"

/* Sets its state. Once the facts are `whole`, also extends its history and applies the rules.
 * Returns when to look again even if nothing changes, or 0. */
Time workload_evaluate(Workload *workload, Time now, bool whole);
