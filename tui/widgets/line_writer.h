/* Writes lines into a box, top to bottom. Lines outside the box are only counted, so one function
 * both measures a text and draws its visible part. */
#pragma once

#include "tui/term/canvas.h"
#include "tui/term/keys.h"

/* The last two are as of the last frame. */
typedef struct {
    int top;
    int lines;
    int height;
} Scroll;

/* How many lines `action` moves, with pages of `page` lines; 0 if it is no move. */
int scroll_distance(KeyAction action, int page);
/* False if `action` is no move. */
bool scroll_act(Scroll *scroll, KeyAction action);
/* Moves as little as it takes to show `line` of `lines`, in a box of `height`. */
void scroll_show(Scroll *scroll, int line, int lines, int height);

/* A box's first and last column are margins, for the pointer and the scroll marks. */
typedef struct {
    Canvas *canvas;
    Box box;
    int top;   /* The first line that shows. */
    int lines; /* Begun so far. */
    int x;     /* Within the box. */
    Style backdrop;
} Sheet;

Sheet sheet_on(Canvas *canvas, Box box);
/* One that shows nothing, to count lines with. */
Sheet sheet_trial(Canvas *canvas, int width);
Sheet sheet_scrolled(Canvas *canvas, Box box, Scroll *scroll);
/* Notes the length, and marks that there is more above or below. */
void sheet_finish(Sheet *sheet, Scroll *scroll);
void sheet_mark_more(Sheet *sheet, bool above, bool below);

/* Begins a line. False if it does not show, and so need not be written. */
bool sheet_line(Sheet *sheet);
/* Right after sheet_line(): gives the line a background; for a selection, the pointer too. */
void sheet_shade(Sheet *sheet, Style backdrop);
/* A line that is a rule across the box; what is then written on it is its title. */
void sheet_rule(Sheet *sheet);

int sheet_room(const Sheet *sheet);
int sheet_measure(const Sheet *sheet, const char *text);

/* Text that does not fit ends in an ellipsis. NULL is as "". */
void sheet_put(Sheet *sheet, Style style, const char *text);
void sheet_printf(Sheet *sheet, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* In exactly `width` columns, to the right if it is negative, and then a gap of one. */
void sheet_cell(Sheet *sheet, Style style, int width, const char *text);
/* A cell that loses its middle if it must, since names often differ only at the end. */
void sheet_name(Sheet *sheet, Style style, int width, const char *name);
void sheet_glyph(Sheet *sheet, Style style, Glyph glyph);
/* A glyph and a space. */
void sheet_sign(Sheet *sheet, Style style, Glyph glyph);

/* Goes on in further lines, which start under the text's first character. */
void sheet_wrap(Sheet *sheet, Style style, const char *text);
/* Likewise, but within `lines`, and they start at `indent`. False if it had to be cut. */
bool sheet_flow(Sheet *sheet, Style style, const char *text, int indent, int lines);
/* Fills each line to its end, whatever the words. */
void sheet_spill(Sheet *sheet, Style style, const char *text, int indent);
/* A whole paragraph, on lines of its own. */
void sheet_paragraph(Sheet *sheet, Style style, const char *text);
