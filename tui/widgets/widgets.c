#include "tui/widgets/widgets.h"

#include "tui/term/text_width.h"
#include "tui/widgets/rows.h"

#include <string.h>

Style part_severity_style(Severity severity)
{
    static const Style styles[] = {STYLE_GOOD, STYLE_INFO, STYLE_WARNING, STYLE_ERROR};
    return styles[severity];
}

Style part_state_style(WorkloadState state)
{
    static const Style styles[] = {
        [STATE_DOWN] = STYLE_ERROR,       [STATE_STUCK] = STYLE_ERROR,
        [STATE_DEGRADED] = STYLE_WARNING, [STATE_ROLLING] = STYLE_BUSY,
        [STATE_PAUSED] = STYLE_WARNING,   [STATE_HEALTHY] = STYLE_GOOD,
        [STATE_IDLE] = STYLE_DIM,
    };
    return styles[state];
}

static Style fate_style(Fate fate)
{
    static const Style styles[] = {
        [FATE_UNKNOWN] = STYLE_DIM,        [FATE_ROLLING] = STYLE_BUSY,
        [FATE_COMPLETED] = STYLE_GOOD,     [FATE_INCOMPLETE] = STYLE_ERROR,
        [FATE_BACKED_OUT] = STYLE_WARNING,
    };
    return styles[fate];
}

void part_severity_sign(Sheet *sheet, Severity severity)
{
    static const Glyph glyphs[] = {GLYPH_GOOD, GLYPH_INFO, GLYPH_WARNING, GLYPH_ERROR};
    sheet_sign(sheet, part_severity_style(severity), glyphs[severity]);
}

void part_finding_title(Sheet *sheet, const Finding *finding)
{
    part_severity_sign(sheet, finding->severity);
    sheet_put(sheet, part_severity_style(finding->severity), finding_type(finding->code)->title);
}

void part_actor_cell(Sheet *sheet, int width, const char *actor, Certainty certainty)
{
    g_autofree char *text = rows_actor(actor, certainty);
    sheet_cell(sheet, g_str_equal(text, ACTOR_UNKNOWN) ? STYLE_DIM : STYLE_ACTOR, width, text);
}

void part_count_cell(Sheet *sheet, Style style, int width, int count)
{
    char text[16] = "?";
    if (count >= 0)
        g_snprintf(text, sizeof text, "%d", count);
    sheet_cell(sheet, count < 0 ? STYLE_DIM : style, -width, text);
}

void part_title(Sheet *sheet, Style style, const char *title)
{
    sheet_rule(sheet);
    sheet->x++;
    sheet_printf(sheet, style, " %s ", title);
}

static void draw_value(Sheet *sheet, Style style, const char *sign, const char *value)
{
    if (!value)
        return;
    sheet_line(sheet);
    sheet_put(sheet, style, sign);
    sheet_wrap(sheet, style, *value ? value : "\"\"");
}

void part_diff(Sheet *sheet, const GPtrArray *diff)
{
    EACH (const DiffLine, line, diff) {
        sheet_paragraph(sheet, STYLE_STRONG, line->path);
        if (line->stamp)
            sheet_put(sheet, STYLE_DIM, "  (a stamp)");
        draw_value(sheet, STYLE_REMOVED, "  - ", line->before);
        draw_value(sheet, STYLE_ADDED, "  + ", line->after);
    }
}

bool part_prose(Sheet *sheet, Style style, const char *text, int lines)
{
    g_auto(GStrv) pieces = g_strsplit(text, "`", -1);
    int indent = sheet->x, first = sheet->lines;
    for (int i = 0; pieces[i]; i++)
        if (!sheet_flow(sheet, i % 2 ? STYLE_COMMAND : style, pieces[i], indent,
                        lines - (sheet->lines - first)))
            return false;
    return true;
}

/* From the very first column: an indent within a word that is continued would split it. */
void part_command(Sheet *sheet, const char *command, bool marked)
{
    enum { INDENT = 5 };
    g_autofree char *ascii = canvas_is_ascii(sheet->canvas) ? measure_ascii(command) : NULL;
    g_autoptr(GPtrArray) lines =
        measure_command(ascii ? ascii : command, sheet->box.width - INDENT - 1);
    bool between_words = true;
    EACH (const char, line, lines) {
        sheet_line(sheet);
        if (marked && !line_index) {
            sheet->x = INDENT - 2;
            sheet_glyph(sheet, STYLE_KEY, GLYPH_POINTER);
        }
        sheet->x = between_words ? INDENT : 0;
        sheet_put(sheet, STYLE_COMMAND, line);
        between_words = g_str_has_suffix(line, " \\");
    }
}

/* A single word between backquotes is a name or a flag. */
static bool is_command(char **pieces, int index)
{
    return index % 2 && strchr(pieces[index], ' ');
}

int part_advice(Sheet *sheet, const char *text, int *commands, int marked)
{
    g_auto(GStrv) pieces = g_strsplit(text, "`", -1);
    int indent = sheet->x, marked_line = -1;
    for (int i = 0; pieces[i]; i++) {
        const char *piece = pieces[i];
        if (is_command(pieces, i)) {
            marked_line = *commands == marked ? sheet->lines : marked_line;
            part_command(sheet, piece, (*commands)++ == marked);
            continue;
        }
        if (i && is_command(pieces, i - 1)) {
            piece += strspn(piece, ".,; ");
            if (!*piece)
                continue;
            sheet_line(sheet);
            sheet->x = indent;
        }
        sheet_flow(sheet, i % 2 ? STYLE_COMMAND : STYLE_TEXT, piece, indent, G_MAXINT);
    }
    return marked_line;
}

void part_find_commands(const char *text, GPtrArray *commands)
{
    g_auto(GStrv) pieces = g_strsplit(text ? text : "", "`", -1);
    for (int i = 0; pieces[i]; i++)
        if (is_command(pieces, i))
            g_ptr_array_add(commands, g_strdup(pieces[i]));
}

void part_revision(Sheet *sheet, const RevisionLine *line, bool with_helm)
{
    enum { NUMBER = 4, AGE = 4, ACTOR = 10, FATE = 10 };
    if (!line) {
        sheet_printf(sheet, STYLE_HEADING, "%*s %s%*s  %-*s %-*s CHANGE", NUMBER, "REV",
                     with_helm ? "HELM " : "", AGE, "AGE", ACTOR, "BY", FATE, "OUTCOME");
        return;
    }
    part_count_cell(sheet, STYLE_STRONG, NUMBER, line->number);
    if (with_helm && line->release)
        part_count_cell(sheet, STYLE_TEXT, NUMBER, line->release);
    else if (with_helm)
        sheet_cell(sheet, STYLE_TEXT, NUMBER, "");
    sheet_cell(sheet, STYLE_DIM, -AGE, line->age);
    sheet->x++;
    part_actor_cell(sheet, ACTOR, line->author.actor, line->author.certainty);
    sheet_cell(sheet, fate_style(line->fate), FATE, fate_name(line->fate));
    if (line->note)
        sheet_printf(sheet, STYLE_KEY, "[%s] ", line->note);
    sheet_put(sheet, STYLE_TEXT, line->summary);
}
