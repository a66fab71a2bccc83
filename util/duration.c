#include "util/duration.h"

#include <math.h>
#include <string.h>

#include "util/text.h"

#define NUMBER G_CSET_DIGITS "."
#define LONGEST (G_MAXINT64 / 1e3) /* Go counts nanoseconds in 64 bits. */

static const struct {
    const char *names;
    double microseconds;
} units[] = {
    {"ns", 1e-3},
    {"us \u00b5s \u03bcs", 1},
    {"ms", G_TIME_SPAN_MILLISECOND},
    {"s", G_TIME_SPAN_SECOND},
    {"m", G_TIME_SPAN_MINUTE},
    {"h", G_TIME_SPAN_HOUR},
};

/* Reads one number and its unit, and moves past them. Negative if they are not there. */
static double take_term(const char **text)
{
    g_autofree char *digits = g_strndup(*text, strspn(*text, NUMBER));
    *text += strlen(digits);
    g_autofree char *unit = g_strndup(*text, strcspn(*text, NUMBER));
    *text += strlen(unit);

    char *end;
    double number = g_ascii_strtod(digits, &end);
    if (end == digits || *end || !*unit || strchr(unit, ' '))
        return -1;
    for (guint i = 0; i < G_N_ELEMENTS(units); i++) {
        if (text_among(unit, units[i].names))
            return number * units[i].microseconds;
    }
    return -1;
}

bool duration_parse(const char *text, GTimeSpan *span)
{
    bool negative = *text == '-';
    text += negative || *text == '+';
    if (g_str_equal(text, "0")) {
        *span = 0;
        return true;
    }

    double total = 0;
    do {
        double term = take_term(&text);
        total += term;
        if (term < 0 || total > LONGEST)
            return false;
    } while (*text);
    *span = llround(negative ? -total : total);
    return true;
}
