/* The table of workloads. */
#pragma once

#include "tui/context.h"

/* With the heading, and the line that tells of a filter. */
int table_height(const Ui *ui, int rows);
/* While the detail is open, only the selected row. */
void table_draw(Ui *ui, Box box);
/* In place of a table with no rows: why there are none, and what to do. */
void table_explain_emptiness(Ui *ui, Box box);

/* Opens the prompt that filters the rows as the user types. */
void table_open_filter(Ui *ui);
