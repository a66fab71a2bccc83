/* The Timeline tab: a chart, and under it the entries, the newest last. */
#pragma once

#include "tui/context.h"

/* Returns how many lines of `box` the chart and the changes of the latest burst need. */
int timeline_min_height(Ui *ui, const Workload *workload, Box box);
