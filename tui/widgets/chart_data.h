/* Counts over time, cut into a chart's columns. */
#pragma once

#include "model/types/history.h"
#include "model/types/timeline_entry.h"

/* Column i covers the `step` seconds from start + i * step. */
typedef struct {
    Time start;
    gint64 step;
    int columns;
} Window;

/* It ends at `now`, or further back if that is what it takes to show `cursor`, which may be 0.
 * Columns start at multiples of `step`, so that they hold still as time passes. */
Window window_at(Time now, Time cursor, gint64 step, int columns);
/* -1 outside it. */
int window_column(const Window *window, Time time);
/* Whether some of the column's time went unobserved. */
bool window_in_gap(const Window *window, int column, const GPtrArray *gaps);

/* The next larger or smaller of the steps that zooming offers; the same one at either end. */
gint64 chart_data_zoom(gint64 step, int direction);
/* A step that shows the last changes to the counts, or else `last_change`, if they are recent.
 * `samples` may be NULL. */
gint64 chart_data_choose_step(const GArray *samples, Time last_change, Time now, int columns);

/* For each column the lowest counts, so that no dip is lost; -1 where some of its time went
 * unobserved. The caller frees the array. */
Sample *chart_data_columns(const Window *window, const GArray *samples, const GPtrArray *gaps);
