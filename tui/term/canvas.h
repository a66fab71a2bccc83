/* Draws the screen's cells in a theme's styles. Each frame is drawn whole, and ncurses sends
 * only what differs from the previous frame. */
#pragma once

#include "tui/term/theme.h"

typedef struct {
    int x, y, width, height;
} Box;

/* Each cuts a strip off `box` and returns the strip, which is never larger than the box. */
Box box_cut_top(Box *box, int height);
Box box_cut_bottom(Box *box, int height);
Box box_cut_right(Box *box, int width);

/* `style`, on the background of `backdrop`. */
typedef struct {
    Style style;
    Style backdrop;
} Ink;

typedef struct Canvas Canvas;

/* The terminal must be open. The theme is copied, and reduced to what the terminal can show. */
Canvas *canvas_new(const Theme *theme);
void canvas_free(Canvas *canvas);

/* Clears the screen, and returns its box. */
Box canvas_begin(Canvas *canvas);
void canvas_end(Canvas *canvas);

/* Draws everything from now on in `style`, as for stale data. STYLE_TEXT changes nothing.
 * Returns the value to pass to canvas_restore_style(). */
Style canvas_override_style(Canvas *canvas, Style style);
void canvas_restore_style(Canvas *canvas, Style before);

/* Returns whether the terminal lacks UTF-8, so that text must pass through text_to_ascii(). */
bool canvas_is_ascii(const Canvas *canvas);
gunichar canvas_glyph(const Canvas *canvas, Glyph glyph);

/* Returns the number of columns used. The text must fit. */
int canvas_put(Canvas *canvas, int x, int y, Ink ink, const char *text, gsize length);
void canvas_fill(Canvas *canvas, Box box, Ink ink, gunichar character);
