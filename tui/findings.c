#include "tui/findings.h"

#include "tui/parts.h"

#include <string.h>

enum { INDENT = 2 };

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

/* Takes off the last command, and the sentence that leads up to it. */
static bool drop_command(char *advice)
{
    for (int quotes = 0; quotes < 2; quotes++) {
        char *quote = strrchr(advice, '`');
        if (!quote)
            return false;
        *quote = '\0';
    }
    char *stop = g_strrstr(advice, ". ");
    *(stop ? stop + 1 : advice) = '\0';
    return true;
}

/* Half a command is worse than none. */
static void draw_advice_within(Sheet *sheet, const char *advice, int lines)
{
    g_autofree char *text = g_strdup(advice);
    int commands = 0, line = 0;
    do {
        if (!*text)
            return;
        Sheet trial = sheet_trial(sheet->canvas, sheet->box.width);
        draw_advice(&trial, text, &commands, -1, &line);
        if (trial.lines <= lines) {
            draw_advice(sheet, text, &commands, -1, &line);
            return;
        }
    } while (drop_command(text));
    sheet_line(sheet);
    sheet->x += INDENT;
    sheet_flow(sheet, STYLE_TEXT, text, sheet->x, lines);
}

void findings_draw_worst(const Workload *workload, Sheet *sheet, int lines)
{
    const Finding *worst = workload_worst(workload);
    if (!worst)
        return;
    draw_summary(sheet, worst, MAX(lines - 1, 1));
    g_autofree char *more = g_strdup_printf("  +%u more", workload->findings->len - 1);
    if (workload->findings->len > 1 && sheet_measure(sheet, more) <= sheet_room(sheet))
        sheet_put(sheet, STYLE_DIM, more);
    if (worst->advice && lines > sheet->lines)
        draw_advice_within(sheet, worst->advice, lines - sheet->lines);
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
