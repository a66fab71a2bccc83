/* The chart above the timeline. Each drawing function cuts its lines off the top of `box`, and
 * takes more lines from a tall box. */
#pragma once

#include "tui/context.h"

enum { CHART_MIN_HEIGHT = 4 };

/* Draws the old, new and available pods, and under them a mark for each change and the times. */
void chart_draw(Ui *ui, const Workload *workload, Box *box);
int chart_height(Box box);
/* Draws the same in a box that is for nothing else, and has at least CHART_MIN_HEIGHT lines. */
void chart_draw_alone(Ui *ui, const Workload *workload, Box box);

/* Draws how many rollouts began in each column, over all workloads. */
void chart_draw_merged(Ui *ui, const MergedTimeline *merged, Box *box);
