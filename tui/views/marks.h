/* The rows that the user has marked, so that one key acts on them all. */
#pragma once

#include "tui/context.h"

void marks_toggle(Ui *ui, const Workload *workload);
/* Marks those of `workloads` that have a row, or unmarks them if all are marked. */
void marks_toggle_all(Ui *ui, const GPtrArray *workloads);
void marks_clear(Ui *ui);

/* Returns whether the keys that write are for the marked rows now. In the detail and on a page
 * they are for the workload that is shown. */
bool marks_apply(const Ui *ui);
/* Returns the marked workloads in the table's order, and those that a filter hides last. If one
 * has been deleted, unmarks it, says so, and returns NULL. */
GPtrArray *marks_workloads(Ui *ui);

/* Returns how many columns marks_draw() takes, which is 0 while no row is marked. */
int marks_width(const Ui *ui);
/* Draws the start of a row. `uid` is NULL for a line that cannot be marked. */
void marks_draw(const Ui *ui, LineWriter *writer, const char *uid);
/* Draws the count of marked rows and their keys, for the footer. */
void marks_draw_keys(const Ui *ui, LineWriter *writer);
