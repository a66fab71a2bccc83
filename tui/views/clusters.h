/* What the screen adds when several contexts share the table. With one, nothing here draws. */
#pragma once

#include "tui/context.h"

/* Returns how many columns clusters_draw_cell() takes. */
int clusters_width(const Ui *ui);
/* Draws the name at the start of a row, or the column's heading if `cluster` is -1. */
void clusters_draw_cell(const Ui *ui, LineWriter *writer, int cluster);
/* Draws a line with the state of each cluster, and says why the stale ones are stale. */
void clusters_draw_states(const Ui *ui, LineWriter *writer);

bool clusters_any_stale(const Ui *ui);
/* Returns whether every cluster has been read in full and is live. */
bool clusters_all_known(const Ui *ui);
