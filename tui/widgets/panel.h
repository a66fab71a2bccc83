/* Borders round the parts of a screen that is large enough to spare their room. */
#pragma once

#include "tui/term/canvas.h"

/* Draws a border along the edge of `box`, and returns the inside. The title may be NULL. */
Box panel_draw(Canvas *canvas, Box box, Style border, const char *title);
