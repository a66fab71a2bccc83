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
} LineWriter;

LineWriter writer_on(Canvas *canvas, Box box);
/* One that shows nothing, to count lines with. */
LineWriter writer_trial(Canvas *canvas, int width);
LineWriter writer_scrolled(Canvas *canvas, Box box, Scroll *scroll);
/* Notes the length, and marks that there is more above or below. */
void writer_finish(LineWriter *writer, Scroll *scroll);
void writer_mark_more(LineWriter *writer, bool above, bool below);

/* Begins a line. False if it does not show, and so need not be written. */
bool writer_line(LineWriter *writer);
/* Right after writer_line(): gives the line a background; for a selection, the pointer too. */
void writer_shade(LineWriter *writer, Style backdrop);
/* A line that is a rule across the box; what is then written on it is its title. */
void writer_rule(LineWriter *writer);

int writer_room(const LineWriter *writer);
int writer_measure(const LineWriter *writer, const char *text);

/* Text that does not fit ends in an ellipsis. NULL is as "". */
void writer_put(LineWriter *writer, Style style, const char *text);
void writer_printf(LineWriter *writer, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* In exactly `width` columns, to the right if it is negative, and then a gap of one. */
void writer_cell(LineWriter *writer, Style style, int width, const char *text);
/* A cell that loses its middle if it must, since names often differ only at the end. */
void writer_name(LineWriter *writer, Style style, int width, const char *name);
void writer_glyph(LineWriter *writer, Style style, Glyph glyph);
/* A glyph and a space. */
void writer_sign(LineWriter *writer, Style style, Glyph glyph);

/* Goes on in further lines, which start under the text's first character. */
void writer_wrap(LineWriter *writer, Style style, const char *text);
/* Likewise, but within `lines`, and they start at `indent`. False if it had to be cut. */
bool writer_flow(LineWriter *writer, Style style, const char *text, int indent, int lines);
/* Fills each line to its end, whatever the words. */
void writer_spill(LineWriter *writer, Style style, const char *text, int indent);
/* A whole paragraph, on lines of its own. */
void writer_paragraph(LineWriter *writer, Style style, const char *text);
