#include "tui/widgets/line_writer.h"

#include "tui/term/text_width.h"

#include <string.h>

enum { MARGIN = 1, FAR = G_MAXINT / 4 };

int scroll_distance(KeyAction action, int page)
{
    page = MAX(page - 1, 1);
    const int distances[DO_COUNT] = {
        [DO_DOWN] = 1,        [DO_UP] = -1,      [DO_PAGE_DOWN] = page,
        [DO_PAGE_UP] = -page, [DO_BOTTOM] = FAR, [DO_TOP] = -FAR,
    };
    return distances[action];
}

static void scroll_to(Scroll *scroll, int top)
{
    scroll->top = MAX(MIN(top, scroll->lines - scroll->height), 0);
}

bool scroll_act(Scroll *scroll, KeyAction action)
{
    int distance = scroll_distance(action, scroll->height);
    scroll_to(scroll, scroll->top + distance);
    return distance != 0;
}

void scroll_show(Scroll *scroll, int line, int lines, int height)
{
    scroll->lines = lines;
    scroll->height = height;
    scroll_to(scroll, MIN(MAX(scroll->top, line - height + 1), line));
}

Sheet sheet_on(Canvas *canvas, Box box)
{
    return (Sheet){.canvas = canvas, .box = box, .x = MARGIN};
}

Sheet sheet_trial(Canvas *canvas, int width)
{
    return sheet_on(canvas, (Box){.width = width});
}

Sheet sheet_scrolled(Canvas *canvas, Box box, Scroll *scroll)
{
    scroll->height = box.height;
    scroll_to(scroll, scroll->top);
    Sheet sheet = sheet_on(canvas, box);
    sheet.top = scroll->top;
    return sheet;
}

static void mark_edge(Sheet *sheet, int y, Glyph glyph)
{
    canvas_fill(sheet->canvas, (Box){sheet->box.x + sheet->box.width - 1, y, 1, 1},
                (Ink){STYLE_KEY}, canvas_glyph(sheet->canvas, glyph));
}

void sheet_mark_more(Sheet *sheet, bool above, bool below)
{
    if (sheet->box.height && above)
        mark_edge(sheet, sheet->box.y, GLYPH_ABOVE);
    if (sheet->box.height && below)
        mark_edge(sheet, sheet->box.y + sheet->box.height - 1, GLYPH_BELOW);
}

void sheet_finish(Sheet *sheet, Scroll *scroll)
{
    scroll->lines = sheet->lines;
    sheet_mark_more(sheet, sheet->top > 0, sheet->lines > sheet->top + sheet->box.height);
}

static bool shows(const Sheet *sheet)
{
    return sheet->lines > sheet->top && sheet->lines <= sheet->top + sheet->box.height;
}

static int y_of(const Sheet *sheet)
{
    return sheet->box.y + sheet->lines - 1 - sheet->top;
}

static void fill(Sheet *sheet, Style style, int x, int width, gunichar character)
{
    if (shows(sheet))
        canvas_fill(sheet->canvas, (Box){sheet->box.x + x, y_of(sheet), width, 1},
                    (Ink){style, sheet->backdrop}, character);
}

bool sheet_line(Sheet *sheet)
{
    sheet->lines++;
    sheet->x = MARGIN;
    sheet->backdrop = STYLE_TEXT;
    return shows(sheet);
}

void sheet_shade(Sheet *sheet, Style backdrop)
{
    sheet->backdrop = backdrop;
    fill(sheet, STYLE_TEXT, 0, sheet->box.width, ' ');
    if (backdrop == STYLE_SELECTION)
        fill(sheet, STYLE_KEY, 0, 1, canvas_glyph(sheet->canvas, GLYPH_POINTER));
}

void sheet_rule(Sheet *sheet)
{
    sheet_line(sheet);
    fill(sheet, STYLE_BORDER, 0, sheet->box.width, canvas_glyph(sheet->canvas, GLYPH_RULE));
}

int sheet_room(const Sheet *sheet)
{
    return MAX(sheet->box.width - MARGIN - sheet->x, 0);
}

/* `text` as the terminal can show it. `copy` gets what must be freed. */
static const char *spelled(const Sheet *sheet, const char *text, char **copy)
{
    if (text && canvas_is_ascii(sheet->canvas))
        return *copy = measure_ascii(text);
    return text ? text : "";
}

int sheet_measure(const Sheet *sheet, const char *text)
{
    g_autofree char *copy = NULL;
    return measure_text(spelled(sheet, text, &copy));
}

static void put_bytes(Sheet *sheet, Style style, const char *text, gsize length)
{
    if (shows(sheet)) {
        sheet->x += canvas_put(sheet->canvas, sheet->box.x + sheet->x, y_of(sheet),
                               (Ink){style, sheet->backdrop}, text, length);
        return;
    }
    for (const char *at = text; at < text + length; at = g_utf8_next_char(at))
        sheet->x += measure_character(g_utf8_get_char(at));
}

static void put_within(Sheet *sheet, Style style, const char *text, int columns)
{
    gsize fit = measure_fit(text, columns);
    if (!text[fit]) {
        put_bytes(sheet, style, text, fit);
        return;
    }
    const char *ellipsis = canvas_is_ascii(sheet->canvas) ? ".." : "…";
    if (columns < measure_text(ellipsis))
        return;
    put_bytes(sheet, style, text, measure_fit(text, columns - measure_text(ellipsis)));
    put_bytes(sheet, style, ellipsis, strlen(ellipsis));
}

void sheet_put(Sheet *sheet, Style style, const char *text)
{
    g_autofree char *copy = NULL;
    put_within(sheet, style, spelled(sheet, text, &copy), sheet_room(sheet));
}

void sheet_printf(Sheet *sheet, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    sheet_put(sheet, style, text);
}

void sheet_cell(Sheet *sheet, Style style, int width, const char *text)
{
    g_autofree char *copy = NULL;
    text = spelled(sheet, text, &copy);
    int columns = MIN(ABS(width), sheet_room(sheet)), end = sheet->x + columns;
    if (width < 0)
        sheet->x += MAX(columns - measure_text(text), 0);
    put_within(sheet, style, text, end - sheet->x);
    sheet->x = end + 1;
}

void sheet_name(Sheet *sheet, Style style, int width, const char *name)
{
    int kept = width - sheet_measure(sheet, "…");
    if (sheet_measure(sheet, name) <= width || kept < 2 || !g_str_is_ascii(name)) {
        sheet_cell(sheet, style, width, name);
        return;
    }
    g_autofree char *shortened =
        g_strdup_printf("%.*s…%s", kept / 2, name, name + strlen(name) - (kept + 1) / 2);
    sheet_cell(sheet, style, width, shortened);
}

void sheet_glyph(Sheet *sheet, Style style, Glyph glyph)
{
    if (sheet_room(sheet))
        fill(sheet, style, sheet->x++, 1, canvas_glyph(sheet->canvas, glyph));
}

void sheet_sign(Sheet *sheet, Style style, Glyph glyph)
{
    sheet_glyph(sheet, style, glyph);
    sheet_put(sheet, style, " ");
}

/* A banner keeps its background in further lines; a selection has one pointer. */
static void continue_at(Sheet *sheet, int indent)
{
    Style backdrop = sheet->backdrop;
    sheet_line(sheet);
    if (backdrop == STYLE_ALARM)
        sheet_shade(sheet, backdrop);
    sheet->x = indent;
}

bool sheet_flow(Sheet *sheet, Style style, const char *text, int indent, int lines)
{
    g_autofree char *copy = NULL;
    text = spelled(sheet, text, &copy);
    for (; lines > 1; lines--) {
        gsize length = measure_break(text, sheet_room(sheet));
        /* A word is split only if a fresh line would not hold it either. */
        if (sheet->x > indent && text[length] && text[length] != ' ' && text[length - 1] != ',')
            length = 0;
        put_bytes(sheet, style, text, length);
        text += length + strspn(text + length, " ");
        if (!*text)
            return true;
        continue_at(sheet, indent);
    }
    bool whole = !text[measure_fit(text, sheet_room(sheet))];
    put_within(sheet, style, text, sheet_room(sheet));
    return whole;
}

void sheet_spill(Sheet *sheet, Style style, const char *text, int indent)
{
    g_autofree char *copy = NULL;
    text = spelled(sheet, text, &copy);
    for (;;) {
        gsize length = measure_fit(text, sheet_room(sheet));
        put_bytes(sheet, style, text, length);
        text += length;
        if (!*text)
            return;
        sheet_line(sheet);
        sheet->x = MIN(indent, sheet->box.width / 2);
    }
}

void sheet_wrap(Sheet *sheet, Style style, const char *text)
{
    sheet_flow(sheet, style, text, MIN(sheet->x, sheet->box.width / 2), FAR);
}

void sheet_paragraph(Sheet *sheet, Style style, const char *text)
{
    sheet_line(sheet);
    sheet_wrap(sheet, style, text);
}
