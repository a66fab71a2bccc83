/* A theme's colours, and what becomes of them on a terminal that has fewer. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* COLOR_OWN, an index into the 256-colour palette, or COLOR_RGB | 0xrrggbb. */
typedef int Color;

enum { COLOR_OWN = -1, COLOR_RGB = 1 << 24 };

/* "default", "red", "bright-red" and so on; NULL-terminated. */
extern const char *const color_names[];

/* One of color_names, grey, 0 to 255, or #rrggbb. */
bool color_parse(const char *word, Color *color);

/* The number that stands for it on a terminal with `colors` of them; -1 for the terminal's own. */
int color_reduce(Color color, int colors);
