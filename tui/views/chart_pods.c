#include "tui/views/chart_pods.h"

#include <string.h>

enum { EIGHTHS = 8 };

static const ChartCell blank = {STYLE_TEXT, GLYPH_COUNT}, unknown = {STYLE_BORDER, GLYPH_UNKNOWN},
                       old_pod = {STYLE_CHART_WANTED, GLYPH_POD_OLD},
                       starting_pod = {STYLE_CHART_SHORT, GLYPH_POD_STARTING},
                       failing_pod = {STYLE_ERROR, GLYPH_ERROR};

typedef struct {
    Chart *chart;
    const Workload *workload;
    Sample *counts; /* For each column; this and `pods` have one more, for the legend. */
    PodSample *pods;
    PodSample present;
    ChartCell *cells; /* The line that is being drawn. */
} Plot;

/* The top eighth stays empty, to separate the lines. Any count below the scale gets a shorter bar,
 * so that one missing pod in a hundred shows. */
ChartCell chart_bar(const Chart *chart, Style style, int count, int row, int rows)
{
    if (count <= 0)
        return row ? blank : count ? unknown : (ChartCell){style, GLYPH_ZERO};
    int full = rows * EIGHTHS - 1, share = (int)((gint64)count * full / chart->scale);
    int eighths = (count >= chart->scale ? full : CLAMP(share, 1, full - 1)) - row * EIGHTHS;
    return eighths > 0 ? (ChartCell){style, GLYPH_BAR_1 + MIN(eighths, EIGHTHS) - 1} : blank;
}

void chart_draw_line(Chart *chart, const char *label, const ChartCell *cells)
{
    LineWriter *writer = &chart->writer;
    writer_line(writer);
    writer_cell(writer, STYLE_HEADING, -CHART_LABEL_WIDTH, label);
    for (int i = 0; i < chart->window.columns; i++) {
        if (i == chart->cursor)
            writer_glyph(writer, STYLE_KEY, GLYPH_CURSOR);
        else if (cells[i].glyph == GLYPH_COUNT)
            writer->x++;
        else
            writer_glyph(writer, cells[i].style, cells[i].glyph);
    }
    writer->x++;
}

/* Green is only for the newest revision, and not if it was in trouble then or is now. */
static Style ready_style(const Plot *plot, const PodSample *pods)
{
    if (pods->revision != plot->present.revision)
        return STYLE_CHART_WANTED;
    bool trouble = pods->failing || pods->error || plot->present.failing || plot->present.error;
    return trouble ? STYLE_CHART_SHORT : STYLE_CHART_MET;
}

static ChartCell unready_cell(const PodSample *pods)
{
    return pods->failing ? failing_pod : starting_pod;
}

/* Writes a count of the legend, after the cell that stands for such pods. */
static void draw_key(const Plot *plot, ChartCell cell, int count, const char *word)
{
    LineWriter *writer = &plot->chart->writer;
    writer_sign(writer, cell.style, cell.glyph);
    if (plot->pods[plot->chart->window.columns].time)
        writer_printf(writer, STYLE_STRONG, "%d ", count);
    else
        writer_put(writer, STYLE_DIM, "? ");
    writer_put(writer, STYLE_DIM, word);
}

static void draw_unready_key(const Plot *plot, const PodSample *pods)
{
    draw_key(plot, unready_cell(pods), pods->new_unready, pods->failing ? "failing" : "starting");
}

static void draw_new_key(const Plot *plot, const PodSample *pods, const char *word)
{
    draw_key(plot, (ChartCell){ready_style(plot, pods), GLYPH_BAR_8}, pods->new_ready, word);
}

static ChartCell new_lane_cell(const Plot *plot, const PodSample *pods)
{
    if (pods->new_unready && (pods->failing || !pods->new_ready))
        return unready_cell(pods);
    return pods->new_ready ? chart_bar(plot->chart, ready_style(plot, pods), pods->new_ready, 0, 1)
                           : blank;
}

static ChartCell old_lane_cell(const Plot *plot, const PodSample *pods)
{
    if (pods->old_ready)
        return chart_bar(plot->chart, STYLE_CHART_WANTED, pods->old_ready, 0, 1);
    return pods->old_unknown || !pods->time ? unknown : blank;
}

static void draw_lanes(const Plot *plot)
{
    int columns = plot->chart->window.columns;
    const PodSample *shown = &plot->pods[columns];
    for (int i = 0; i < columns; i++)
        plot->cells[i] = new_lane_cell(plot, &plot->pods[i]);
    chart_draw_line(plot->chart, "new", plot->cells);
    if (shown->new_unready && (shown->failing || !shown->new_ready))
        draw_unready_key(plot, shown);
    else
        draw_new_key(plot, shown, "ready");

    for (int i = 0; i < columns; i++)
        plot->cells[i] = old_lane_cell(plot, &plot->pods[i]);
    chart_draw_line(plot->chart, "old", plot->cells);
    draw_key(plot, (ChartCell){STYLE_CHART_WANTED, GLYPH_BAR_8}, shown->old_ready, "ready");
}

static ChartCell stack_cell(const Plot *plot, int column, int row)
{
    const Chart *chart = plot->chart;
    const PodSample *pods = &plot->pods[column];
    if (!pods->time)
        return row ? blank : unknown;
    Stack stack = chart_data_stack(pods, chart->scale, chart->rows);
    if (row < stack.old_ready)
        return old_pod;
    if (row < stack.new_ready)
        return (ChartCell){ready_style(plot, pods), GLYPH_BAR_8};
    if (row < stack.new_unready)
        return unready_cell(pods);
    if (row < chart_data_rows(plot->counts[column].desired, chart->scale, chart->rows))
        return (ChartCell){STYLE_CHART_SHORT, GLYPH_RULE};
    return pods->old_unknown && !pods->old_ready && row == stack.new_unready ? unknown : blank;
}

/* The legend is in the order of the stack. The label of a row is the count that fills it. */
static void draw_stack(const Plot *plot)
{
    Chart *chart = plot->chart;
    const PodSample *shown = &plot->pods[chart->window.columns];
    for (int row = chart->rows - 1; row >= 0; row--) {
        for (int i = 0; i < chart->window.columns; i++)
            plot->cells[i] = stack_cell(plot, i, row);
        gint64 filled = (gint64)(row + 1) * chart->scale;
        g_autofree char *label = filled % chart->rows
                                     ? NULL
                                     : g_strdup_printf("%s%d", row + 1 < chart->rows ? "" : "pods ",
                                                       (int)(filled / chart->rows));
        chart_draw_line(chart, label, plot->cells);
        if (row == 2 && shown->new_unready)
            draw_unready_key(plot, shown);
        else if (row == 1)
            draw_new_key(plot, shown, "new");
        else if (row == 0)
            draw_key(plot, old_pod, shown->old_ready, "old");
    }
}

static ChartCell available_cell(const Plot *plot, int column)
{
    const Sample *counts = &plot->counts[column];
    const PodSample *pods = &plot->pods[column];
    if (pods->rebuilt && counts->available < 0)
        return (ChartCell){STYLE_DIM, GLYPH_REBUILT};
    if (counts->available < MIN(counts->ready, counts->desired))
        return starting_pod;
    Style met = pods->new_ready && !pods->old_ready ? ready_style(plot, pods) : STYLE_CHART_WANTED;
    Style style = counts->available >= counts->desired ? met
                  : counts->available                  ? STYLE_CHART_SHORT
                                                       : STYLE_ERROR;
    return chart_bar(plot->chart, style, counts->available, 0, 1);
}

/* Writes the longest explanation that fits over the leading rebuilt columns. */
static void explain_rebuilt(const Plot *plot)
{
    static const char *const texts[] = {" rebuilt from the pods that are left ", " rebuilt "};
    Chart *chart = plot->chart;
    int rebuilt = 0;
    while (rebuilt < chart->window.columns && plot->cells[rebuilt].glyph == GLYPH_REBUILT &&
           rebuilt != chart->cursor)
        rebuilt++;
    const char *text = texts[rebuilt < (int)strlen(texts[0]) + 2];
    chart->writer.x = CHART_LEFT + (rebuilt - (int)strlen(text)) / 2;
    if (rebuilt >= (int)strlen(text))
        writer_put(&chart->writer, STYLE_DIM, text);
}

static void draw_available(const Plot *plot)
{
    Chart *chart = plot->chart;
    const Sample *shown = &plot->counts[chart->window.columns];
    chart->scale = 1;
    for (int i = 0; i < chart->window.columns; i++)
        chart->scale = MAX(chart->scale, plot->counts[i].desired);
    for (int i = 0; i < chart->window.columns; i++)
        plot->cells[i] = available_cell(plot, i);
    chart_draw_line(chart, "avail", plot->cells);
    if (shown->available < 0 || shown->desired < 0) {
        writer_put(&chart->writer, STYLE_DIM, "?");
    } else {
        writer_printf(&chart->writer, STYLE_STRONG, "%d", shown->available);
        writer_printf(&chart->writer, STYLE_DIM, " of %d", shown->desired);
    }
    explain_rebuilt(plot);
}

/* Puts the cursor's column, or else the present, after the last column. */
static void choose_legend(Plot *plot)
{
    const Counts *counts = &plot->workload->serving->counts;
    int cursor = plot->chart->cursor, legend = plot->chart->window.columns;
    plot->counts[legend] = (Sample){0, counts->desired, counts->ready, counts->available};
    plot->pods[legend] = plot->present;
    if (cursor >= 0) {
        plot->counts[legend] = plot->counts[cursor];
        plot->pods[legend] = plot->pods[cursor];
    } else if (plot->workload->stale_since) {
        plot->counts[legend] = (Sample){0, -1, -1, -1};
        plot->pods[legend] = (PodSample){0};
    }
}

static int highest_count(const Plot *plot, bool stacked)
{
    int highest = 1;
    for (int i = 0; i < plot->chart->window.columns; i++) {
        const PodSample *pods = &plot->pods[i];
        int count = stacked ? pods->old_ready + pods->new_ready + pods->new_unready
                            : MAX(pods->old_ready, pods->new_ready);
        highest = MAX(highest, MAX(count, plot->counts[i].desired));
    }
    return highest;
}

void chart_draw_pods(Chart *chart, const Workload *workload)
{
    const History *history = workload->serving->object->history;
    const GPtrArray *gaps = model_gaps(chart->ui->snapshot.model);
    int columns = chart->window.columns;
    g_autofree Sample *counts =
        g_renew(Sample, chart_data_columns(&chart->window, history->samples, gaps), columns + 1);
    g_autofree PodSample *pods = g_renew(
        PodSample, chart_data_pods(&chart->window, history->pod_samples, gaps), columns + 1);
    g_autofree ChartCell *cells = g_new(ChartCell, columns);
    Plot plot = {chart, workload, counts, pods, .cells = cells};
    if (history->pod_samples)
        plot.present =
            g_array_index(history->pod_samples, PodSample, history->pod_samples->len - 1);
    choose_legend(&plot);

    bool stacked = chart->rows > CHART_LANES;
    chart->scale = highest_count(&plot, stacked);
    if (stacked) {
        /* Each pod gets a whole number of rows if it can, so that equal steps look equal. */
        if (chart->scale < chart->rows)
            chart->scale = chart->rows % chart->scale ? chart->rows : chart->scale;
        draw_stack(&plot);
    } else {
        draw_lanes(&plot);
    }
    draw_available(&plot);
}
