#include "tui/pages/page.h"

#include "tui/pages/findings.h"
#include "tui/pages/help.h"
#include "tui/selection.h"
#include "tui/widgets/widgets.h"

#include <string.h>

void page_close(Ui *ui)
{
    ui->page = PAGE_NONE;
    g_clear_pointer(&ui->page_title, g_free);
    g_clear_pointer(&ui->page_lines, g_strfreev);
    g_clear_pointer(&ui->page_error, g_free);
}

void page_open(Ui *ui, PageId page, char *title)
{
    page_close(ui);
    ui->page = page;
    ui->page_title = title;
    ui->page_scroll = (Scroll){0};
    ui->page_command = 0;
}

void ui_show_text(Ui *ui, const char *text)
{
    if (ui->page != PAGE_YAML)
        return;
    g_strfreev(ui->page_lines);
    ui->page_lines = g_strsplit(text, "\n", -1);
    for (char **line = ui->page_lines; *line; line++) {
        g_autofree char *raw = *line;
        *line = text_clean(raw, -1);
    }
    ui_changed(ui);
}

void ui_show_error(Ui *ui, const char *message)
{
    if (ui->page != PAGE_YAML)
        return;
    g_free(ui->page_error);
    ui->page_error = text_clean(message, -1);
    ui_changed(ui);
}

static void draw_yaml(const Ui *ui, LineWriter *writer)
{
    if (ui->page_error) {
        writer_line(writer);
        part_severity_sign(writer, SEVERITY_ERROR);
        writer_wrap(writer, STYLE_TEXT, ui->page_error);
    } else if (!ui->page_lines) {
        writer_paragraph(writer, STYLE_BUSY, "Reading it…");
    }
    for (char **line = ui->page_lines; line && *line; line++) {
        int indent = (int)strspn(*line, " -");
        const char *colon = strstr(*line, ": ");
        gsize length =
            colon ? (gsize)(colon - *line) + 1 : g_str_has_suffix(*line, ":") * strlen(*line);
        g_autofree char *key = g_strndup(*line, length);
        indent = MIN(indent + 3, writer->box.width / 2);
        writer_line(writer);
        writer_spill(writer, STYLE_COMMAND, key, indent);
        writer_spill(writer, STYLE_TEXT, *line + length, indent);
    }
}

static void draw_sources(const Ui *ui, LineWriter *writer)
{
    enum { RESOURCE = 25, STATE = 10 };
    static const Style styles[] = {
        [SOURCE_LOADING] = STYLE_BUSY, [SOURCE_LIVE] = STYLE_GOOD,
        [SOURCE_STALE] = STYLE_ERROR,  [SOURCE_FORBIDDEN] = STYLE_WARNING,
        [SOURCE_ABSENT] = STYLE_DIM,   [SOURCE_OFF] = STYLE_DIM,
    };
    int width = (int)strlen("NAMESPACE ");
    EACH (const Source, source, model_sources(ui->snapshot.model))
        width = CLAMP(writer_measure(writer, source->scope) + 1, width, writer->box.width / 3);
    writer_line(writer);
    writer_printf(writer, STYLE_HEADING, "%-*s %-*s STATE", RESOURCE, "RESOURCE", width,
                  "NAMESPACE");
    EACH (const Source, source, model_sources(ui->snapshot.model)) {
        bool was = ui_is_replay(ui) && source->state == SOURCE_LIVE;
        writer_line(writer);
        writer_cell(writer, STYLE_TEXT, RESOURCE, source->resource->plural);
        writer_name(writer, STYLE_TEXT, width, source->scope ? source->scope : "(all)");
        writer_cell(writer, styles[source->state], STATE,
                    was ? "recorded" : source_state_name(source->state));
        if (source->state == SOURCE_STALE)
            writer_printf(writer, STYLE_TEXT, "since %s", ui_clock(ui, source->since).text);
        if (source->state == SOURCE_ABSENT) {
            writer_put(writer, STYLE_DIM, "not installed");
        } else if (source->message) {
            writer_line(writer);
            writer->x += 2;
            writer_wrap(writer, STYLE_DIM, source->message);
        }
    }
}

void page_draw(Ui *ui, Box box)
{
    LineWriter head = writer_on(ui->canvas, box_cut_top(&box, 1));
    part_title(&head, STYLE_STRONG, ui->page_title);
    LineWriter writer = writer_scrolled(ui->canvas, box, &ui->page_scroll);
    const Workload *workload = selection_workload(ui);
    if (ui->page == PAGE_HELP)
        help_draw(ui, &writer);
    else if (ui->page == PAGE_SOURCES)
        draw_sources(ui, &writer);
    else if (ui->page == PAGE_YAML)
        draw_yaml(ui, &writer);
    else if (workload)
        findings_draw_all(ui, workload, &writer, ui->page_command);
    writer_finish(&writer, &ui->page_scroll);
    ui->page_width = box.width;
}

static bool act_on_commands(Ui *ui, const Workload *workload, KeyAction action)
{
    g_autoptr(GPtrArray) commands = findings_commands(workload);
    int count = (int)commands->len;
    if (!count)
        return false;
    if (action == DO_COPY || action == DO_COPY_COMMAND) {
        ui_copy(ui, commands->pdata[MIN(ui->page_command, count - 1)]);
        return true;
    }
    if (action != DO_NEXT_TAB && action != DO_PREVIOUS_TAB)
        return false;
    ui->page_command = (ui->page_command + (action == DO_NEXT_TAB ? 1 : count - 1)) % count;
    LineWriter trial = writer_trial(ui->canvas, ui->page_width);
    int line = findings_draw_all(ui, workload, &trial, ui->page_command);
    Scroll *scroll = &ui->page_scroll;
    scroll_show(scroll, line + scroll->height / 3, trial.lines, scroll->height);
    scroll_show(scroll, line - scroll->height / 3, trial.lines, scroll->height);
    return true;
}

bool page_act(Ui *ui, KeyAction action)
{
    static const KeyAction openers[] = {[PAGE_HELP] = DO_HELP,
                                        [PAGE_FINDINGS] = DO_FINDINGS,
                                        [PAGE_SOURCES] = DO_SOURCES,
                                        [PAGE_YAML] = DO_YAML};
    if (action == DO_BACK || action == DO_QUIT || action == openers[ui->page]) {
        page_close(ui);
        return true;
    }
    const Workload *workload = selection_workload(ui);
    return scroll_act(&ui->page_scroll, action) ||
           (ui->page == PAGE_FINDINGS && workload && act_on_commands(ui, workload, action));
}
