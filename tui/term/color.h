/* Parses a theme's colours, and reduces them for a terminal that has fewer. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* COLOR_DEFAULT, an index into the 256-colour palette, or COLOR_RGB | 0xrrggbb. */
typedef int Color;

enum { COLOR_DEFAULT = -1, COLOR_RGB = 1 << 24 };

/* "default", "red", "bright-red" and so on; NULL-terminated. */
extern const char *const color_names[];

/* Parses one of color_names, "grey", a number from 0 to 255, or #rrggbb. */
bool color_parse(const char *word, Color *color);

/* Returns the nearest colour number on a terminal with `colors` colours, or -1 for its
 * default. */
int color_reduce(Color color, int colors);
