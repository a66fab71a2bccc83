/* The Secrets tab: each Secret and ConfigMap that the pods use, and whether they have its latest
 * data. */
#include "model/views/configs.h"
#include "tui/pages/group.h"
#include "tui/tabs/tab.h"
#include "tui/widgets/widgets.h"

static const struct {
    Severity severity;
    const char *text;
} freshness_labels[] = {
    [FRESHNESS_UNKNOWN] = {SEVERITY_INFO, "not known whether the pods have it"},
    [FRESHNESS_MISSING] = {SEVERITY_ERROR, "it does not exist"},
    [FRESHNESS_CURRENT] = {SEVERITY_NONE, "the pods have it"},
    [FRESHNESS_REFRESHED] = {SEVERITY_NONE, "the kubelet keeps it up to date"},
    [FRESHNESS_STALE] = {SEVERITY_WARNING, "started before its last change"},
};

static char *describe(const Ui *ui, const ConfigRow *row)
{
    GString *text = g_string_new(row->at_start ? "read at start" : "mounted");
    if (row->changed) {
        g_autofree char *actor = cell_actor(row->author.actor, CERTAINTY_SEEN);
        g_string_append_printf(text, "; %schanged %s ago",
                               row->author.certainty == CERTAINTY_LIKELY ? "likely " : "",
                               ui_age(ui, row->changed).text);
        if (*actor && !g_str_equal(actor, ACTOR_UNKNOWN))
            g_string_append_printf(text, " by %s", actor);
    } else if (row->created) {
        g_string_append_printf(text, "; made %s ago, and no change shows",
                               ui_age(ui, row->created).text);
    }
    if (row->managed_by)
        g_string_append_printf(text, "; kept by %s", row->managed_by);
    if (row->version)
        g_string_append_printf(text, ", version %s", row->version);
    return g_string_free(text, FALSE);
}

static void draw_row(const Ui *ui, LineWriter *writer, const ConfigRow *row, int width, bool picked)
{
    Severity severity = freshness_labels[row->freshness].severity;
    writer_line(writer);
    if (picked)
        writer_shade(writer, STYLE_SELECTION);
    writer_cell(writer, STYLE_DIM, writer_measure(writer, "ConfigMap"), row->kind);
    int indent = writer->x;
    writer_cell(writer, STYLE_STRONG, MAX(width, writer_measure(writer, row->name)) + 1, row->name);
    widget_severity_sign(writer, severity);
    if (row->freshness == FRESHNESS_STALE)
        writer_printf(writer, STYLE_WARNING, "%d pod%s ", row->stale_pods,
                      text_plural(row->stale_pods));
    writer_flow(writer, widget_severity_style(severity), freshness_labels[row->freshness].text,
                indent, 2);

    g_autofree char *details = describe(ui, row);
    writer_line(writer);
    writer->x = indent;
    writer_wrap(writer, STYLE_TEXT, details);
}

/* Draws the rows. If `scroll` is given, also scrolls to the picked one. */
static void draw_rows(const Ui *ui, LineWriter *writer, const GPtrArray *rows, Scroll *scroll)
{
    int width = 0;
    EACH (const ConfigRow, row, rows)
        width = CLAMP(writer_measure(writer, row->name), width, writer->box.width / 3);
    EACH (const ConfigRow, row, rows) {
        bool picked = ui->detail.open && (int)row_index == ui->cursor.config;
        int first_line = writer->lines;
        draw_row(ui, writer, row, width, picked);
        if (scroll && picked) {
            scroll_show(scroll, writer->lines - 1, G_MAXINT, scroll->height);
            scroll_show(scroll, first_line, G_MAXINT, scroll->height);
        }
    }
    if (scroll)
        scroll->lines = writer->lines;
}

static void draw(Ui *ui, const Workload *workload, Box box)
{
    g_autoptr(GPtrArray) rows = view_configs(workload);
    LineWriter trial = writer_trial(ui->canvas, box.width);
    ui->cursor.scroll.height = box.height;
    draw_rows(ui, &trial, rows, &ui->cursor.scroll);
    LineWriter writer = writer_scrolled(ui->canvas, box, &ui->cursor.scroll);
    if (!rows->len)
        writer_paragraph(&writer, STYLE_DIM, "Its pods read no Secret and no ConfigMap.");
    draw_rows(ui, &writer, rows, NULL);
    writer_finish(&writer, &ui->cursor.scroll);
}

static bool act(Ui *ui, const Workload *workload, KeyAction action)
{
    g_autoptr(GPtrArray) rows = view_configs(workload);
    int distance = scroll_distance(action, ui->cursor.scroll.height / 2);
    ui->cursor.config = MAX(MIN(ui->cursor.config + distance, (int)rows->len - 1), 0);
    const ConfigRow *row = each_at(rows, ui->cursor.config);
    if (action != DO_OPEN || !ui->detail.open || !row)
        return distance != 0;
    CauseType type = g_str_equal(row->kind, resource_secrets.kind) ? CAUSE_SECRET : CAUSE_CONFIGMAP;
    group_page_open(ui, &(Cause){type, workload->namespace, row->name}, NULL);
    return true;
}

const Tab tab_secrets = {"Secrets", draw, act, {DO_DOWN, DO_OPEN}};
