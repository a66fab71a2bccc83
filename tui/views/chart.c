#include "tui/views/chart.h"

#include "tui/widgets/chart_data.h"
#include "tui/widgets/widgets.h"

#include <string.h>

enum { LABEL_WIDTH = 9, VALUE_WIDTH = 4, EIGHTHS = 8, MIN_BOX = 7, TALL_BOX = 24 };

typedef struct {
    Ui *ui;
    LineWriter writer;
    Window window;
    int cursor; /* The cursor's column, or -1. */
    int rows;   /* The height of each series. */
    int scale;  /* The count that a full bar stands for. */
} Chart;

typedef struct {
    int count; /* -1 if the count is not known. */
    Style style;
} Bar;

/* The first and last of the most important entries in a column. */
typedef struct {
    const Entry *first, *last;
} Mark;

/* The line of marks under the bars. `taken` says which columns hold a mark or a label. */
typedef struct {
    LineWriter *writer;
    int left;
    int room;
    bool *taken;
} Track;

static int columns_in(Box box)
{
    return box.width - LABEL_WIDTH - VALUE_WIDTH - 4;
}

static int rows_in(Box box)
{
    return box.height >= TALL_BOX ? 2 : 1;
}

int chart_height(Box box)
{
    /* Three series and the line of marks. A tall chart also has a blank line under it. */
    return box.height < MIN_BOX ? 0 : 3 * rows_in(box) + 1 + (rows_in(box) > 1);
}

static Chart chart_on(Ui *ui, Box box, gint64 chosen_step)
{
    /* Keep the time scale while the cursor is in the past, so that the chart does not jump. */
    if (ui->timeline.zoom || !ui->cursor.time || !ui->timeline.step)
        ui->timeline.step = ui->timeline.zoom ? ui->timeline.zoom : chosen_step;
    Window window =
        window_at(ui->snapshot.now, ui->cursor.time, ui->timeline.step, columns_in(box));
    return (Chart){ui,           writer_on(ui->canvas, box),
                   window,       window_column(&window, ui->cursor.time),
                   rows_in(box), 1};
}

/* Returns a bar's height in eighths of a cell. The top eighth stays empty, to separate the
 * series. Any count below the scale gets a shorter bar, so that one missing pod in a hundred
 * shows. */
static int eighths_of(const Chart *chart, int count)
{
    int full = chart->rows * EIGHTHS - 1;
    if (count >= chart->scale)
        return full;
    return CLAMP((int)((gint64)count * full / chart->scale), count > 0, full - 1);
}

static void draw_bar(Chart *chart, Bar bar, int row, bool at_cursor)
{
    LineWriter *writer = &chart->writer;
    int eighths = MIN(eighths_of(chart, bar.count) - row * EIGHTHS, EIGHTHS);
    if (at_cursor)
        writer_glyph(writer, STYLE_KEY, GLYPH_CURSOR);
    else if (bar.count > 0 && eighths > 0)
        writer_glyph(writer, bar.style, GLYPH_BAR_1 + eighths - 1);
    else if (row)
        writer->x++;
    else if (bar.count < 0)
        writer_glyph(writer, STYLE_BORDER, GLYPH_UNKNOWN);
    else
        writer_glyph(writer, bar.style, GLYPH_ZERO);
}

/* Writes "not observed" over the leading unknown columns, if there are enough of them. */
static void explain_unknown(Chart *chart, const Bar *bars)
{
    static const char text[] = " not observed ";
    int unknown = 0;
    while (unknown < chart->window.columns && bars[unknown].count < 0 && unknown != chart->cursor)
        unknown++;
    chart->writer.x = LABEL_WIDTH + 4;
    if (unknown > (int)strlen(text) + 4)
        writer_put(&chart->writer, STYLE_DIM, text);
}

static void draw_series(Chart *chart, const char *label, const Bar *bars, int value)
{
    LineWriter *writer = &chart->writer;
    for (int row = chart->rows - 1; row >= 0; row--) {
        writer_line(writer);
        writer_cell(writer, STYLE_HEADING, LABEL_WIDTH, row ? "" : label);
        for (int i = 0; i < chart->window.columns; i++)
            draw_bar(chart, bars[i], row, i == chart->cursor);
    }
    writer->x++;
    widget_count_cell(writer, STYLE_STRONG, VALUE_WIDTH, value);
}

static Bar bar_against(int count, int desired)
{
    return (Bar){count, count >= desired ? STYLE_CHART_MET
                        : count          ? STYLE_CHART_SHORT
                                         : STYLE_ERROR};
}

static void draw_counts(Chart *chart, const Workload *workload)
{
    int columns = chart->window.columns;
    g_autofree Sample *samples =
        chart_data_columns(&chart->window, workload->serving->object->history->samples,
                           model_gaps(chart->ui->snapshot.model));
    g_autofree Bar *bars = g_new(Bar, 3 * columns);
    Bar *wanted = bars, *ready = wanted + columns, *available = ready + columns;
    for (int i = 0; i < columns; i++) {
        chart->scale = MAX(chart->scale, MAX(samples[i].desired, samples[i].ready));
        wanted[i] = (Bar){samples[i].desired, STYLE_CHART_WANTED};
        ready[i] = bar_against(samples[i].ready, samples[i].desired);
        available[i] = bar_against(samples[i].available, samples[i].desired);
    }

    const Counts *counts = &workload->serving->counts;
    Sample shown = {0, counts->desired, counts->ready, counts->available};
    if (chart->cursor >= 0)
        shown = samples[chart->cursor];
    else if (workload->stale_since)
        shown = (Sample){0, -1, -1, -1};
    draw_series(chart, "want", wanted, shown.desired);
    draw_series(chart, "ready", ready, shown.ready);
    explain_unknown(chart, ready);
    draw_series(chart, "avail", available, shown.available);
}

/* Ranks the entries that compete for a column's mark. An entry with weight 0 gets no mark. */
static int mark_weight(const Entry *entry)
{
    if (!entry || entry->type == ENTRY_POD || entry->type > ENTRY_FINDING)
        return 0;
    if (entry->type == ENTRY_FINDING)
        return entry->severity >= SEVERITY_WARNING;
    return entry->type == ENTRY_ROLLOUT ? 3 : 2;
}

/* Returns the actor to write beside a mark, or NULL. */
static char *label_of(const Entry *entry)
{
    bool named =
        entry->type != ENTRY_FINDING && entry->actor && !g_str_equal(entry->actor, ACTOR_UNKNOWN);
    return named ? cell_actor(entry->actor, entry->certainty) : NULL;
}

static void draw_mark(LineWriter *writer, const Entry *entry)
{
    if (entry->type == ENTRY_FINDING)
        writer_glyph(writer, widget_severity_style(entry->severity),
                     entry->severity == SEVERITY_ERROR ? GLYPH_ERROR : GLYPH_WARNING);
    else if (entry->type == ENTRY_ROLLOUT)
        writer_glyph(writer, STYLE_KEY, GLYPH_ROLLOUT);
    else
        writer_glyph(writer, STYLE_TEXT, GLYPH_CHANGE);
}

/* Takes `width` columns from `first` on, if all of them are free. */
static bool claim(Track *track, int first, int width)
{
    if (first < 0 || first + width > track->room || memchr(track->taken + first, true, width))
        return false;
    memset(track->taken + first, true, width);
    return true;
}

/* Leaves a gap before the label, so that it is not read as belonging to the mark on its left. */
static bool label_before(Track *track, int column, const char *label)
{
    int width = writer_measure(track->writer, label);
    if (!label || !claim(track, column - width - 1, width + 1))
        return false;
    track->writer->x = track->left + column - width;
    writer_put(track->writer, STYLE_ACTOR, label);
    return true;
}

static bool label_after(Track *track, int column, const char *label, bool may_cut)
{
    int width = writer_measure(track->writer, label);
    if (!label || !claim(track, column + 1, may_cut ? MIN(width, track->room - column - 1) : width))
        return false;
    track->writer->x = track->left + column + 1;
    writer_put(track->writer, STYLE_ACTOR, label);
    return true;
}

/* If a column has several actors, writes the first before the mark and the last after the
 * mark. */
static void label_rollout(Track *track, int column, const Mark *mark)
{
    g_autofree char *first = label_of(mark->first), *last = label_of(mark->last);
    if (g_strcmp0(first, last)) {
        label_after(track, column, last, true);
        label_before(track, column, first);
    } else if (!label_after(track, column, last, false) && !label_before(track, column, last)) {
        label_after(track, column, last, true);
    }
}

/* Labels rollouts before other changes, and newer marks before older ones, since space may run
 * out. */
static void draw_labels(Chart *chart, const Mark *marks, int left)
{
    int columns = chart->window.columns;
    g_autofree bool *taken = g_new0(bool, columns + VALUE_WIDTH);
    Track track = {&chart->writer, left, columns + VALUE_WIDTH, taken};
    for (int i = 0; i < columns; i++)
        taken[i] = marks[i].last || i == chart->cursor;
    for (int i = columns - 1; i >= 0; i--)
        if (marks[i].last && marks[i].last->type == ENTRY_ROLLOUT)
            label_rollout(&track, i, &marks[i]);
    for (int i = columns - 1; i >= 0; i--) {
        if (!marks[i].last || marks[i].last->type == ENTRY_ROLLOUT)
            continue;
        g_autofree char *label = label_of(marks[i].last);
        label_after(&track, i, label, false);
    }
}

/* Draws the line of marks. Its heading is the cursor's time, or else the duration that the chart
 * covers. */
static void draw_track(Chart *chart, const GPtrArray *entries)
{
    const Window *window = &chart->window;
    LineWriter *writer = &chart->writer;
    g_autofree Mark *marks = g_new0(Mark, window->columns);
    EACH (const Entry, entry, entries) {
        int column = window_column(window, entry->time), weight = mark_weight(entry);
        if (column < 0 || !weight)
            continue;
        if (weight > mark_weight(marks[column].first))
            marks[column].first = entry;
        if (weight >= mark_weight(marks[column].last))
            marks[column].last = entry;
    }

    g_autofree char *span =
        g_strconcat("last ", text_span(window->columns * window->step).text, NULL);
    Time cursor = chart->ui->cursor.time;
    writer_line(writer);
    writer_cell(writer, cursor ? STYLE_KEY : STYLE_HEADING, LABEL_WIDTH,
                cursor ? ui_format_time(chart->ui, cursor, "%T").text : span);
    int left = writer->x;
    for (int i = 0; i < window->columns; i++) {
        if (marks[i].last)
            draw_mark(writer, marks[i].last);
        else if (i == chart->cursor)
            writer_glyph(writer, STYLE_KEY, GLYPH_CURSOR);
        else
            writer_glyph(writer, STYLE_BORDER, GLYPH_TRACK);
    }
    draw_labels(chart, marks, left);
}

static void finish(Chart *chart, Box *box)
{
    box_cut_top(box, chart->writer.lines + (chart->rows > 1));
}

static Time last_marked(const Workload *workload)
{
    EACH_REVERSED (const Entry, entry, workload->timeline)
        if (entry->type != ENTRY_FINDING && mark_weight(entry))
            return entry->time;
    return 0;
}

void chart_draw(Ui *ui, const Workload *workload, Box *box)
{
    if (box->height < MIN_BOX)
        return;
    gint64 step = chart_data_choose_step(workload->serving->object->history->samples,
                                         last_marked(workload), ui->snapshot.now, columns_in(*box));
    Chart chart = chart_on(ui, *box, step);
    draw_counts(&chart, workload);
    draw_track(&chart, workload->timeline);
    finish(&chart, box);
}

void chart_draw_merged(Ui *ui, const MergedTimeline *merged, Box *box)
{
    if (box->height < MIN_BOX)
        return;
    Time newest = merged->rollouts->len
                      ? g_array_index(merged->rollouts, Time, merged->rollouts->len - 1)
                      : 0;
    Chart chart = chart_on(
        ui, *box, chart_data_choose_step(NULL, newest, ui->snapshot.now, columns_in(*box)));
    chart.rows++;
    g_autofree Bar *bars = g_new0(Bar, chart.window.columns);
    const GPtrArray *gaps = model_gaps(ui->snapshot.model);
    for (int i = 0; i < chart.window.columns; i++)
        bars[i] = (Bar){window_in_gap(&chart.window, i, gaps) ? -1 : 0, STYLE_BORDER};
    int total = 0;
    for (guint i = 0; i < merged->rollouts->len; i++) {
        int column = window_column(&chart.window, g_array_index(merged->rollouts, Time, i));
        if (column < 0)
            continue;
        bars[column] = (Bar){MAX(bars[column].count, 0) + 1, STYLE_BUSY};
        chart.scale = MAX(chart.scale, MAX(bars[column].count, MERGED_GROUP_SIZE));
        total++;
    }
    draw_series(&chart, "rollouts", bars, chart.cursor < 0 ? total : bars[chart.cursor].count);
    draw_track(&chart, merged->entries);
    chart.rows--;
    finish(&chart, box);
}
