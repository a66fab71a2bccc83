#include "util/quantity.h"

#include "util/text.h"

#include <math.h>
#include <string.h>

#define LARGEST_SPAN (36500.0 * DAY) /* In microseconds, it is still far from overflowing. */
#define LARGEST_SIZE 1e15

typedef struct {
    const char *names;
    double factor;
} Unit;

static const Unit span_units[] = {
    {"ms", 1e-3}, {"s", 1}, {"m", MINUTE}, {"h", HOUR}, {"d", DAY}, {"w", 7 * DAY}, {NULL},
};

static const Unit size_units[] = {
    {"b", 1},           {"k kb", 1e3},      {"m mb", 1e6},      {"g gb", 1e9},      {"t tb", 1e12},
    {"ki kib", 0x1p10}, {"mi mib", 0x1p20}, {"gi gib", 0x1p30}, {"ti tib", 0x1p40}, {NULL},
};

/* Reads one number and its unit, and moves past them. */
static double take_term(const char **text, const Unit *units)
{
    g_autofree char *digits = g_strndup(*text, strspn(*text, "0123456789."));
    char *end;
    double number = g_ascii_strtod(digits, &end);
    if (end == digits || *end)
        return -1;

    const char *start = *text + strlen(digits);
    start += strspn(start, " ");
    for (*text = start; g_ascii_isalpha(**text);)
        ++*text;
    g_autofree char *name = g_ascii_strdown(start, *text - start);
    for (; *name && units->names; units++)
        if (text_among(name, units->names))
            return number * units->factor;
    return -1;
}

gint64 quantity_span(const char *text)
{
    if (g_str_equal(text, "0"))
        return 0;
    double total = 0;
    do {
        double term = take_term(&text, span_units);
        if (term < 0)
            return -1;
        total += term;
    } while (*text);
    return total <= LARGEST_SPAN ? (gint64)ceil(total) : -1;
}

gint64 quantity_size(const char *text)
{
    guint64 plain;
    if (g_ascii_string_to_unsigned(text, 10, 0, LARGEST_SIZE, &plain, NULL))
        return plain;
    double size = take_term(&text, size_units);
    return size >= 0 && size <= LARGEST_SIZE && !*text ? (gint64)size : -1;
}

gint64 quantity_number(const char *text)
{
    guint64 number;
    return g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &number, NULL) ? (gint64)number : -1;
}
