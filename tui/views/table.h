/* The table of workloads. */
#pragma once

#include "tui/context.h"

/* Returns the height of `rows` rows, with the heading and the line about a filter or sort. */
int table_height(const Ui *ui, int rows);
/* Draws the table, or only the selected row while the detail is open. */
void table_draw(Ui *ui, Box box);
/* Explains why the table has no rows, and what to do next. */
void table_explain_emptiness(Ui *ui, Box box);

/* Opens the prompt that filters the rows as the user types. */
void table_open_filter(Ui *ui);
