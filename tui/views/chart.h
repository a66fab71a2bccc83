/* The chart above the timeline. Each drawing function cuts its lines off the top of `box`, and
 * takes more lines from a tall box. */
#pragma once

#include "tui/context.h"

/* Draws the wanted, ready and available counts, and under them a mark for each change. */
void chart_draw(Ui *ui, const Workload *workload, Box *box);
int chart_height(Box box);

/* Draws how many rollouts began in each column, over all workloads. */
void chart_draw_merged(Ui *ui, const MergedTimeline *merged, Box *box);
