/* The cells of the screen, in a theme's looks. A frame is drawn whole, and ncurses sends only what
 * differs from the one before. */
#pragma once

#include "tui/term/theme.h"

typedef struct {
    int x, y, width, height;
} Box;

/* Each takes a strip off `box`, no larger than it, and returns the strip. */
Box box_cut_top(Box *box, int height);
Box box_cut_bottom(Box *box, int height);
Box box_cut_right(Box *box, int width);

/* `style`, on the background of `backdrop`. */
typedef struct {
    Style style;
    Style backdrop;
} Ink;

typedef struct Canvas Canvas;

/* The terminal must be open. The theme is copied, and cut down to what the terminal can show. */
Canvas *canvas_new(const Theme *theme);
void canvas_free(Canvas *canvas);

/* Returns the whole screen, blank. */
Box canvas_begin(Canvas *canvas);
void canvas_end(Canvas *canvas);

/* From now on, all that is drawn has this style in place of its own. STYLE_TEXT changes nothing.
 * Returns what to give canvas_unveil(). */
Style canvas_veil(Canvas *canvas, Style style);
void canvas_unveil(Canvas *canvas, Style before);

/* Whether the terminal lacks UTF-8, so that text must pass through measure_ascii(). */
bool canvas_is_ascii(const Canvas *canvas);
gunichar canvas_glyph(const Canvas *canvas, Glyph glyph);

/* The text must fit. Returns the columns it took. */
int canvas_put(Canvas *canvas, int x, int y, Ink ink, const char *text, gsize length);
void canvas_fill(Canvas *canvas, Box box, Ink ink, gunichar character);
