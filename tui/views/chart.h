/* The chart above the timeline. Each takes its lines off the top of `box`, more of a tall one. */
#pragma once

#include "tui/context.h"

/* Wanted, ready and available, and under them what changed. */
void chart_draw(Ui *ui, const Workload *workload, Box *box);
int chart_height(Box box);

/* How many rollouts began when. */
void chart_draw_overview(Ui *ui, const MergedTimeline *merged_timeline, Box *box);
