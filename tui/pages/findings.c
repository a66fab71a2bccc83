#include "tui/pages/findings.h"

#include "tui/widgets/widgets.h"

#include <string.h>

enum { INDENT = 2, ENOUGH_FOR_OTHERS = 6 /* Lines. */ };

static void draw_summary(Sheet *sheet, const Finding *finding, int lines)
{
    sheet_line(sheet);
    part_severity_sign(sheet, finding->severity);
    part_prose(sheet, finding->severity == SEVERITY_ERROR ? STYLE_ERROR : STYLE_STRONG,
               finding->summary, lines);
}

static void draw_advice(Sheet *sheet, const char *advice, int *commands, int marked, int *line)
{
    sheet_line(sheet);
    sheet->x += INDENT;
    int marked_line = part_advice(sheet, advice, commands, marked);
    *line = MAX(*line, marked_line);
}

/* Takes off the last command, and the sentence that leads up to it unless that is all there is. */
static bool drop_command(GString *advice)
{
    for (int quotes = 0; quotes < 2; quotes++) {
        const char *quote = strrchr(advice->str, '`');
        if (!quote)
            return false;
        g_string_truncate(advice, quote - advice->str);
    }
    const char *stop = g_strrstr(advice->str, ". ");
    if (stop)
        g_string_truncate(advice, stop + 1 - advice->str);
    else
        g_string_append(advice, "…");
    return true;
}

/* Half a command is worse than none. */
static void draw_advice_within(Sheet *sheet, const char *advice, int lines)
{
    g_autoptr(GString) text = g_string_new(advice);
    int commands = 0, line = 0;
    do {
        Sheet trial = sheet_trial(sheet->canvas, sheet->box.width);
        draw_advice(&trial, text->str, &commands, -1, &line);
        if (trial.lines <= lines) {
            draw_advice(sheet, text->str, &commands, -1, &line);
            return;
        }
    } while (drop_command(text));
    sheet_line(sheet);
    sheet->x += INDENT;
    sheet_flow(sheet, STYLE_TEXT, text->str, sheet->x, lines);
}

/* Those after the worst: in their own words if each can have a line, else by their titles. */
static void draw_others(const Workload *workload, Sheet *sheet, int others, int lines)
{
    bool worded = lines >= others;
    if (!worded) {
        sheet_line(sheet);
        sheet->x += INDENT;
        sheet_put(sheet, STYLE_DIM, "Also");
    }
    for (int i = 1; i <= others; i++) {
        const Finding *finding = workload->findings->pdata[i];
        if (worded) {
            draw_summary(sheet, finding, MIN(lines / others, 2));
            continue;
        }
        sheet->x += 2;
        part_finding_title(sheet, finding);
    }
}

/* `unlisted` findings are counted after the summary, and `kept` lines left free. */
static void draw_worst(Sheet *sheet, const Finding *worst, int lines, int kept, int unlisted)
{
    bool advises = worst->advice && lines > 2;
    draw_summary(sheet, worst, advises ? (lines + 1) / 2 : lines - kept);
    g_autofree char *more = g_strdup_printf("  +%d more", unlisted);
    if (unlisted && sheet_measure(sheet, more) <= sheet_room(sheet))
        sheet_put(sheet, STYLE_DIM, more);
    if (advises)
        draw_advice_within(sheet, worst->advice, lines - sheet->lines - kept);
}

void findings_draw_brief(const Workload *workload, Sheet *sheet, int lines)
{
    const Finding *first = each_at(workload->findings, 0);
    if (!first)
        return;
    if (first->faded) {
        Style before = canvas_veil(sheet->canvas, STYLE_DIM);
        g_autofree char *text = g_strconcat("Earlier: ", first->summary, NULL);
        sheet_line(sheet);
        part_prose(sheet, STYLE_TEXT, text, lines);
        canvas_unveil(sheet->canvas, before);
        return;
    }

    int others = 0;
    EACH (const Finding, finding, workload->findings)
        others += finding != first && !finding->faded;
    Sheet trial = sheet_trial(sheet->canvas, sheet->box.width);
    draw_worst(&trial, first, lines, 0, 0);
    bool lists = others && (trial.lines < lines || lines >= ENOUGH_FOR_OTHERS);
    draw_worst(sheet, first, lines, lists, lists ? 0 : others);
    if (lists)
        draw_others(workload, sheet, others, lines - sheet->lines);
}

static void draw_facts(const Ui *ui, Sheet *sheet, const Finding *finding)
{
    sheet_line(sheet);
    sheet->x += INDENT;
    sheet_printf(sheet, STYLE_DIM, "%s, %s", finding_type(finding->code)->code,
                 finding->faded ? "past" : severity_name(finding->severity));
    if (finding->certainty != CERTAINTY_SEEN)
        sheet_printf(sheet, STYLE_DIM, ", %s", certainty_name(finding->certainty));
    if (finding->since)
        sheet_printf(sheet, STYLE_DIM, ", since %s", ui_clock(ui, finding->since).text);
    EACH (const char, evidence, finding->evidence) {
        sheet_line(sheet);
        sheet->x += INDENT;
        sheet_put(sheet, STYLE_DIM, "- ");
        sheet_wrap(sheet, STYLE_TEXT, evidence);
    }
}

int findings_draw_all(const Ui *ui, const Workload *workload, Sheet *sheet, int marked)
{
    int commands = 0, marked_line = -1;
    if (!workload->findings->len) {
        /* No finding is good news only if they were looked for just now. */
        bool sure = workload->told && !workload->stale_since;
        sheet_line(sheet);
        part_severity_sign(sheet, sure ? SEVERITY_NONE : SEVERITY_INFO);
        sheet_put(sheet, STYLE_DIM, sure ? "No findings." : "Findings are not known just now.");
    }
    EACH (const Finding, finding, workload->findings) {
        Style before = canvas_veil(ui->canvas, finding->faded ? STYLE_DIM : STYLE_TEXT);
        if (finding_index)
            sheet_line(sheet);
        draw_summary(sheet, finding, G_MAXINT);
        draw_facts(ui, sheet, finding);
        if (finding->advice)
            draw_advice(sheet, finding->advice, &commands, marked, &marked_line);
        canvas_unveil(ui->canvas, before);
    }
    return marked_line;
}

GPtrArray *findings_commands(const Workload *workload)
{
    GPtrArray *commands = g_ptr_array_new_with_free_func(g_free);
    EACH (const Finding, finding, workload->findings)
        part_find_commands(finding->advice, commands);
    return commands;
}
