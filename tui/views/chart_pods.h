/* The part of the chart that shows a workload's pods, and the pieces that it shares with the
 * rest. */
#pragma once

#include "tui/context.h"
#include "tui/widgets/chart_data.h"

enum {
    CHART_LABEL_WIDTH = 8,
    CHART_LEFT = CHART_LABEL_WIDTH + 2, /* The first column, after the margin and the label. */
    CHART_LEGEND_WIDTH = 13,
    CHART_LANES = 2, /* With this many rows, old and new pods get one each, and are not stacked. */
};

typedef struct {
    Ui *ui;
    LineWriter writer;
    Window window;
    int cursor; /* The cursor's column, or -1. */
    int rows;   /* The lines for the pods. */
    int scale;  /* The count that a full bar stands for. */
} Chart;

typedef struct {
    Style style;
    Glyph glyph; /* GLYPH_COUNT leaves the cell blank. */
} ChartCell;

/* Returns the cell on `row`, from the bottom, of a bar that is `rows` high at the chart's scale. A
 * negative count is not known. */
ChartCell chart_bar(const Chart *chart, Style style, int count, int row, int rows);
/* Draws a line: its label, and a cell for each column. Leaves the writer at the legend. */
void chart_draw_line(Chart *chart, const char *label, const ChartCell *cells);

/* Draws `chart->rows` lines of pods by revision, and under them a line of available pods. */
void chart_draw_pods(Chart *chart, const Workload *workload);
