#pragma once

#include "tui/context.h"

/* The lines that the chart and the latest episode's changes would take of `box`. */
int timeline_least_height(Ui *ui, const Workload *workload, Box box);

/* The entry under the cursor in the merged timeline, as it was last drawn; or NULL. */
const Entry *timeline_merged_entry(const Ui *ui);
