#include "tui/frame.h"

#include "model/views/serving.h"
#include "tui/pages/findings.h"
#include "tui/pages/page.h"
#include "tui/selection.h"
#include "tui/tabs/tab.h"
#include "tui/tabs/timeline.h"
#include "tui/views/confirm_dialog.h"
#include "tui/views/footer.h"
#include "tui/views/header.h"
#include "tui/views/table.h"
#include "tui/widgets/widgets.h"

enum {
    MIN_WIDTH = 60,
    MIN_HEIGHT = 14,
    MIN_DETAIL = 10,
    TWO_PANES_WIDTH = 150, /* From this width, the findings are beside the tab. */
};

static Style serving_style(const Workload *workload)
{
    return workload->state == STATE_DOWN ? STYLE_ERROR : STYLE_TEXT;
}

/* Stale data also gets an "As of" sentence, since not every terminal can dim text. */
static GPtrArray *serving_sentences(const Ui *ui, const Workload *workload)
{
    GPtrArray *sentences = view_serving(workload);
    if (workload->stale_since)
        g_ptr_array_insert(sentences, 0,
                           g_strconcat("As of ", ui_clock(ui, workload->stale_since).text, NULL));
    return sentences;
}

static void draw_serving(const Ui *ui, const Workload *workload, LineWriter *writer, int lines)
{
    g_autoptr(GPtrArray) sentences = serving_sentences(ui, workload);
    g_ptr_array_add(sentences, NULL);
    g_autofree char *text = g_strjoinv(" · ", (char **)sentences->pdata);
    if (!*text)
        return;
    writer_line(writer);
    writer_flow(writer, serving_style(workload), text, writer->x, lines);
}

static void draw_side_pane(const Ui *ui, const Workload *workload, Box box)
{
    canvas_fill(ui->canvas, (Box){box.x, box.y, 1, box.height}, (Ink){STYLE_BORDER},
                canvas_glyph(ui->canvas, GLYPH_DIVIDER));
    LineWriter writer = writer_on(ui->canvas, box_cut_right(&box, box.width - 1));
    g_autoptr(GPtrArray) sentences = serving_sentences(ui, workload);
    EACH (const char, sentence, sentences)
        writer_paragraph(&writer, serving_style(workload), sentence);
    if (sentences->len)
        writer_line(&writer);
    findings_draw_all(ui, workload, &writer, -1);
    writer_mark_more(&writer, false, writer.lines > box.height);
}

/* Returns how many lines the findings get. On the Timeline tab they also get the lines that
 * minor entries would fill. */
static int lines_for_findings(Ui *ui, const Workload *workload, Box box)
{
    if (ui->detail.tab != TAB_TIMELINE || !workload_worst(workload))
        return CLAMP(box.height / 8, 1, 2);
    int spare = box.height - timeline_min_height(ui, workload, box);
    return CLAMP(spare, MAX(box.height / 3, 1), MAX(box.height / 2, 1));
}

/* Draws the serving summary at the top of `box` and the findings at the bottom, and cuts both
 * off. */
static void draw_serving_and_findings(Ui *ui, const Workload *workload, Box *box)
{
    LineWriter serving = writer_on(ui->canvas, *box);
    if (ui->detail.tab <= TAB_PODS)
        draw_serving(ui, workload, &serving, CLAMP(box->height / 7, 1, 4));
    box_cut_top(box, serving.lines);

    int lines = lines_for_findings(ui, workload, *box);
    LineWriter trial = writer_trial(ui->canvas, box->width);
    findings_draw_brief(workload, &trial, lines);
    LineWriter brief = writer_on(ui->canvas, box_cut_bottom(box, trial.lines));
    findings_draw_brief(workload, &brief, lines);
}

static void draw_detail(Ui *ui, const Workload *workload, Box box)
{
    tab_draw_bar(ui, workload, box_cut_top(&box, 1));
    /* Logs and the merged timeline get the whole box. They need the room, and do not go stale
     * with this workload. */
    bool whole =
        ui->detail.tab == TAB_LOGS || (ui->detail.tab == TAB_TIMELINE && ui->timeline.show_merged);
    Style before = canvas_override_style(ui->canvas, workload->stale_since && !whole ? STYLE_STALE
                                                                                     : STYLE_TEXT);
    if (!whole && box.width >= TWO_PANES_WIDTH)
        draw_side_pane(ui, workload, box_cut_right(&box, box.width * 2 / 5));
    else if (!whole)
        draw_serving_and_findings(ui, workload, &box);
    tab_of(ui->detail.tab)->draw(ui, workload, box);
    canvas_restore_style(ui->canvas, before);
}

static void draw_workloads(Ui *ui, Box box)
{
    const Workload *workload = selection_workload(ui);
    if (!rows_count(ui->table.rows) && !(ui->detail.open && workload)) {
        table_explain_emptiness(ui, box);
        return;
    }
    /* The table gets half of the lines beyond the detail's minimum. */
    int share = MAX((box.height - MIN_DETAIL) / 2, 2);
    int rows = ui->detail.open ? 1 : MIN(rows_count(ui->table.rows), share);
    table_draw(ui, box_cut_top(&box, table_height(ui, rows)));
    if (workload)
        draw_detail(ui, workload, box);
}

static void draw_screen(Ui *ui, Box screen)
{
    header_draw(ui, &screen);
    Box last_line = footer_draw_status(ui, &screen);
    Style before = canvas_override_style(ui->canvas, ui->snapshot.preview ? STYLE_DIM : STYLE_TEXT);
    if (ui->page.shown)
        page_draw(ui, screen);
    else
        draw_workloads(ui, screen);
    canvas_restore_style(ui->canvas, before);
    if (ui->snapshot.preview)
        dialog_draw(ui, screen);
    footer_draw_keys(ui, last_line);
}

void frame_draw(Ui *ui)
{
    Box screen = canvas_begin(ui->canvas);
    ui->frame.too_small = screen.width < MIN_WIDTH || screen.height < MIN_HEIGHT;
    if (ui->frame.too_small) {
        LineWriter writer = writer_on(ui->canvas, screen);
        g_autofree char *text =
            g_strdup_printf("The window is too small: it is %dx%d, and rollscope needs %dx%d.",
                            screen.width, screen.height, MIN_WIDTH, MIN_HEIGHT);
        writer_paragraph(&writer, STYLE_WARNING, text);
    } else {
        draw_screen(ui, screen);
    }
    canvas_end(ui->canvas);
    dialog_drawn(ui);
}
