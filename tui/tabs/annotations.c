/* The churn: for each key who writes it, how often, and how many rollouts that caused. */
#include "tui/parts.h"
#include "tui/tabs/tab.h"

enum { WRITES = 6, ROLLOUTS = 8, LAST = 4, ON = 8, WIDEST_WRITERS = 18, VALUE_LINES = 2 };

static void draw_row(const Ui *ui, Sheet *sheet, const AnnotationRow *row, int writers)
{
    sheet_line(sheet);
    part_count_cell(sheet, STYLE_TEXT, WRITES, row->writes);
    part_count_cell(sheet, row->rollouts ? STYLE_WARNING : STYLE_DIM, ROLLOUTS, row->rollouts);
    sheet_cell(sheet, STYLE_DIM, -LAST, ui_age(ui, row->last).text);
    sheet->x++;
    part_actor_cell(sheet, writers, *row->writers ? row->writers : ACTOR_UNKNOWN, CERTAINTY_SEEN);
    sheet_cell(sheet, STYLE_DIM, ON, row->on_template ? "pods" : "workload");

    int indent = sheet->x;
    sheet_flow(sheet, STYLE_STRONG, row->key, indent, G_MAXINT);
    g_autofree char *value = row->value ? g_strconcat(" = ", row->value, NULL) : NULL;
    sheet_flow(sheet, value ? STYLE_TEXT : STYLE_REMOVED, value ? value : " (removed)", indent,
               VALUE_LINES);
}

static void draw(Ui *ui, const Workload *workload, Box box)
{
    g_autoptr(GPtrArray) rows = detail_annotations(workload);
    Sheet head = sheet_on(ui->canvas, box_cut_top(&box, 1));
    if (!rows->len) {
        sheet_paragraph(&head, STYLE_DIM, "It has no annotations.");
        return;
    }
    int writers = sheet_measure(&head, ACTOR_UNKNOWN);
    EACH (const AnnotationRow, row, rows)
        writers = CLAMP(sheet_measure(&head, row->writers), writers, WIDEST_WRITERS);
    sheet_line(&head);
    sheet_printf(&head, STYLE_HEADING, "WRITES ROLLOUTS LAST  %-*s %-*s ANNOTATION", writers, "BY",
                 ON, "ON");

    Sheet sheet = sheet_scrolled(ui->canvas, box, &ui->place.scroll);
    EACH (const AnnotationRow, row, rows)
        draw_row(ui, &sheet, row, writers);
    sheet_finish(&sheet, &ui->place.scroll);
}

const Tab tab_annotations = {"Annotations", draw, NULL, {DO_DOWN}};
