#include "util/quantity.h"

#include "util/duration.h"
#include "util/text.h"

#include <math.h>

#define LARGEST_SPAN (36500.0 * DAY) /* Far from overflowing, even in microseconds. */
#define LARGEST_SIZE 1e15

static const Unit span_units[] = {
    {"ms", 1e-3}, {"s", 1}, {"m", MINUTE}, {"h", HOUR}, {"d", DAY}, {"w", 7 * DAY}, {NULL},
};

static const Unit size_units[] = {
    {"b", 1},           {"k kb", 1e3},      {"m mb", 1e6},      {"g gb", 1e9},      {"t tb", 1e12},
    {"ki kib", 0x1p10}, {"mi mib", 0x1p20}, {"gi gib", 0x1p30}, {"ti tib", 0x1p40}, {NULL},
};

/* Turns "1.5 MiB" into "1.5mib": a unit may be in any case, and may follow spaces. */
static char *normalize(const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_autoptr(GRegex) spaces = g_regex_new("(?<=[0-9.]) +(?=[a-z])", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(spaces, lower, -1, 0, "", 0, NULL);
}

gint64 quantity_span(const char *text)
{
    g_autofree char *normal = normalize(text);
    double seconds = duration_sum(normal, span_units);
    return seconds >= 0 && seconds <= LARGEST_SPAN ? (gint64)ceil(seconds) : -1;
}

gint64 quantity_size(const char *text)
{
    guint64 plain;
    if (g_ascii_string_to_unsigned(text, 10, 0, LARGEST_SIZE, &plain, NULL))
        return plain;
    g_autofree char *normal = normalize(text);
    const char *rest = normal;
    double size = duration_take_term(&rest, size_units);
    return size >= 0 && size <= LARGEST_SIZE && !*rest ? (gint64)size : -1;
}

gint64 quantity_number(const char *text)
{
    guint64 number;
    return g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &number, NULL) ? (gint64)number : -1;
}
