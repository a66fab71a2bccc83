/* The churn: for each key who writes it, how often, and how many rollouts that caused. */
#include "tui/tabs/tab.h"

enum { INDENT = 3, VALUE_LINES = 2 };

static void draw_row(const Ui *ui, Sheet *sheet, const AnnotationRow *row)
{
    sheet_paragraph(sheet, STYLE_STRONG, row->key);
    g_autofree char *value = row->value ? g_strconcat(" = ", row->value, NULL) : NULL;
    sheet_flow(sheet, value ? STYLE_TEXT : STYLE_REMOVED, value ? value : " (removed)", INDENT,
               VALUE_LINES);

    sheet_line(sheet);
    sheet->x = INDENT;
    sheet_put(sheet, STYLE_DIM, row->on_template ? "on the pods; " : "on the workload; ");
    if (row->rollouts)
        sheet_printf(sheet, STYLE_WARNING, "caused %d rollout%s; ", row->rollouts,
                     text_plural(row->rollouts));
    if (row->writes)
        sheet_printf(sheet, STYLE_TEXT, "%d write%s", row->writes, text_plural(row->writes));
    else
        sheet_put(sheet, STYLE_DIM, "set");
    if (*row->writers) {
        sheet_put(sheet, STYLE_DIM, " by ");
        sheet_flow(sheet, STYLE_ACTOR, row->writers, INDENT, G_MAXINT);
    }
    if (!row->last)
        return;
    g_autofree char *when =
        g_strdup_printf("%s %s ago", row->writes ? ", last" : "", ui_age(ui, row->last).text);
    sheet_flow(sheet, STYLE_DIM, when, INDENT, G_MAXINT);
}

static void draw(Ui *ui, const Workload *workload, Box box)
{
    g_autoptr(GPtrArray) rows = detail_annotations(workload);
    Sheet sheet = sheet_scrolled(ui->canvas, box, &ui->place.scroll);
    if (!rows->len)
        sheet_paragraph(&sheet, STYLE_DIM, "It has no annotations.");
    EACH (const AnnotationRow, row, rows)
        draw_row(ui, &sheet, row);
    sheet_finish(&sheet, &ui->place.scroll);
}

const Tab tab_annotations = {"Annotations", draw, NULL, {DO_DOWN}};
