/* How far a canary has come, how both sides are, and what its controller says. */
#include "model/objects/event.h"
#include "tui/tabs/tab.h"
#include "tui/widgets/widgets.h"

enum { LABEL = 13, COUNT = 5, GAUGE = 20 };

static void draw_label(Sheet *sheet, const char *label)
{
    sheet_line(sheet);
    sheet_cell(sheet, STYLE_HEADING, LABEL, label);
}

static void draw_gauge(Sheet *sheet, const char *label, Style style, int done, int all)
{
    draw_label(sheet, label);
    for (int i = 0; i < GAUGE; i++) {
        bool filled = (gint64)i * all < (gint64)done * GAUGE;
        sheet_glyph(sheet, filled ? style : STYLE_BORDER, filled ? GLYPH_BAR_8 - 1 : GLYPH_ZERO);
    }
    sheet->x++;
}

static void draw_progress(Sheet *sheet, const Workload *workload)
{
    const CanaryProgress *canary = workload->canary;
    draw_label(sheet, "phase");
    sheet_put(sheet,
              workload->verdict == VERDICT_REJECTED ? STYLE_ERROR
              : canary->running                     ? STYLE_BUSY
                                                    : STYLE_STRONG,
              canary->phase && *canary->phase ? canary->phase : "none yet");
    if (canary->suspended)
        sheet_put(sheet, STYLE_WARNING, ", suspended");
    sheet_printf(sheet, STYLE_DIM, "  (%s: %s)", canary->provider, canary->name);
    if (canary->weight >= 0) {
        draw_gauge(sheet, "traffic", STYLE_BUSY, canary->weight, 100);
        sheet_printf(sheet, STYLE_TEXT, "%d%%", canary->weight);
    }
    if (canary->step >= 0 && canary->steps > 0) {
        draw_gauge(sheet, "step", STYLE_BUSY, canary->step, canary->steps);
        sheet_printf(sheet, STYLE_TEXT, "%d of %d", canary->step, canary->steps);
    }
    if (canary->failed_checks >= 0 && canary->threshold > 0) {
        draw_gauge(sheet, "failed checks", STYLE_ERROR, canary->failed_checks, canary->threshold);
        sheet_printf(sheet, canary->failed_checks ? STYLE_WARNING : STYLE_TEXT,
                     "%d; it rolls back at %d", canary->failed_checks, canary->threshold);
    }
}

static void draw_side(Sheet *sheet, const Workload *workload, const Side *side)
{
    const Counts *counts = &side->counts;
    draw_label(sheet, side->role ? side->role : "pods");
    const struct {
        int count;
        const char *name;
    } figures[] = {
        {counts->ready, "ready"}, {counts->available, "available"}, {counts->desired, "wanted"}};
    for (gsize i = 0; i < G_N_ELEMENTS(figures); i++) {
        part_count_cell(sheet, figures[i].count < counts->desired ? STYLE_WARNING : STYLE_STRONG,
                        i ? COUNT : 2, figures[i].count);
        sheet_put(sheet, STYLE_TEXT, figures[i].name);
    }
    sheet_printf(sheet, STYLE_DIM, "   %s%s", side->controller->object.name,
                 side == workload->serving && side->role ? ", serving" : "");
}

static void draw(Ui *ui, const Workload *workload, Box box)
{
    Sheet sheet = sheet_scrolled(ui->canvas, box, &ui->place.scroll);
    if (!workload->canary) {
        sheet_paragraph(&sheet, STYLE_DIM, "Neither Flagger nor Argo Rollouts runs this workload.");
        return;
    }
    draw_progress(&sheet, workload);
    EACH (const Side, side, workload->sides)
        draw_side(&sheet, workload, side);
    EACH_REVERSED (const Event, event, workload->canary->messages) {
        sheet_line(&sheet);
        sheet_cell(&sheet, STYLE_DIM, LABEL - 2, ui_clock(ui, event->last).text);
        if (event->warning)
            part_severity_sign(&sheet, SEVERITY_WARNING);
        else
            sheet.x += 2;
        g_autofree char *message = labels_show(workload->labels, event->message, NULL);
        g_autofree char *text = event->count > 1
                                    ? g_strdup_printf("%s (%d times)", message, event->count)
                                    : g_strdup(message);
        sheet_wrap(&sheet, STYLE_TEXT, text);
    }
    sheet_finish(&sheet, &ui->place.scroll);
}

const Tab tab_canary = {"Canary", draw, NULL, {DO_DOWN}};
