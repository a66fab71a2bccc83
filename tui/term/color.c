#include "tui/term/color.h"

#include <string.h>

enum { BASIC = 8, NAMED = 16, FIRST_GREY = 232, PALETTE = 256 };

const char *const color_names[] = {
    "default",       "black",        "red",
    "green",         "yellow",       "blue",
    "magenta",       "cyan",         "white",
    "bright-black",  "bright-red",   "bright-green",
    "bright-yellow", "bright-blue",  "bright-magenta",
    "bright-cyan",   "bright-white", NULL,
};

bool color_parse(const char *word, Color *color)
{
    if (g_str_equal(word, "grey") || g_str_equal(word, "gray"))
        word = "bright-black";
    for (int i = 0; color_names[i]; i++) {
        if (g_str_equal(word, color_names[i])) {
            *color = i - 1;
            return true;
        }
    }
    guint64 number = 0;
    bool rgb = *word == '#' && strlen(word) == strlen("#rrggbb");
    if (!(rgb ? g_ascii_string_to_unsigned(word + 1, 16, 0, COLOR_RGB - 1, &number, NULL)
              : g_ascii_string_to_unsigned(word, 10, 0, PALETTE - 1, &number, NULL)))
        return false;
    *color = (Color)number | (rgb ? COLOR_RGB : 0);
    return true;
}

static int channel(int rgb, int index)
{
    return rgb >> (16 - 8 * index) & 0xff;
}

/* Returns xterm's RGB value for a palette index of 8 or more. */
static int rgb_of_index(int index)
{
    static const int bright[] = {0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00,
                                 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff};
    static const int levels[] = {0, 95, 135, 175, 215, 255};
    if (index < NAMED)
        return bright[index % BASIC];
    if (index >= FIRST_GREY)
        return (8 + 10 * (index - FIRST_GREY)) * 0x010101;
    index -= NAMED;
    return levels[index / 36] << 16 | levels[index / 6 % 6] << 8 | levels[index % 6];
}

/* Skips the 16 named colours, since their values differ between terminals. */
static int nearest_in_palette(int rgb)
{
    int best = NAMED, best_distance = G_MAXINT;
    for (int index = NAMED; index < PALETTE; index++) {
        int distance = 0;
        for (int i = 0; i < 3; i++) {
            int difference = channel(rgb, i) - channel(rgb_of_index(index), i);
            distance += difference * difference;
        }
        if (distance < best_distance) {
            best = index;
            best_distance = distance;
        }
    }
    return best;
}

/* Chooses by hue, since by distance every pastel colour would become white. */
static int nearest_basic(int rgb)
{
    int red = channel(rgb, 0), green = channel(rgb, 1), blue = channel(rgb, 2);
    int high = MAX(red, MAX(green, blue)), low = MIN(red, MIN(green, blue));
    if (high - low < 56)
        return high + low < 240 ? 0 : BASIC - 1;
    int middle = (high + low) / 2;
    return (red > middle) | (green > middle) << 1 | (blue > middle) << 2;
}

int color_reduce(Color color, int colors)
{
    if (color == COLOR_DEFAULT || colors < BASIC)
        return -1;
    if (color < BASIC)
        return color;
    int rgb = color & COLOR_RGB ? color & ~COLOR_RGB : rgb_of_index(color);
    /* A direct-colour terminal still takes the first eight numbers as the basic colours. */
    if (colors >= COLOR_RGB)
        return MAX(rgb, BASIC);
    if (color < NAMED)
        return colors >= NAMED ? color : color - BASIC;
    if (colors >= PALETTE)
        return color & COLOR_RGB ? nearest_in_palette(rgb) : color;
    return nearest_basic(rgb);
}
