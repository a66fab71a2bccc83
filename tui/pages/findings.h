/* What is wrong with a workload, and what to do about it. */
#pragma once

#include "tui/context.h"

/* On a fresh sheet and in at most `lines`: the worst one with its advice, and then the others. */
void findings_draw_brief(const Workload *workload, LineWriter *writer, int lines);

/* All of them, with evidence and whole commands. Marks the command whose index is `marked`, and
 * returns the line on which it starts, or -1. */
int findings_draw_all(const Ui *ui, const Workload *workload, LineWriter *writer, int marked);
