#include "util/duration.h"

#include <math.h>
#include <string.h>

#include "util/text.h"

#define NUMBER G_CSET_DIGITS "."
#define LONGEST ((double)G_MAXINT64 / 1e3) /* Go counts nanoseconds in 64 bits. */

static const Unit go_units[] = {
    {"ns", 1e-3},
    {"us \u00b5s \u03bcs", 1},
    {"ms", G_TIME_SPAN_MILLISECOND},
    {"s", G_TIME_SPAN_SECOND},
    {"m", G_TIME_SPAN_MINUTE},
    {"h", G_TIME_SPAN_HOUR},
    {NULL},
};

double duration_take_term(const char **text, const Unit *units)
{
    g_autofree char *digits = g_strndup(*text, strspn(*text, NUMBER));
    *text += strlen(digits);
    g_autofree char *unit = g_strndup(*text, strcspn(*text, NUMBER));
    *text += strlen(unit);

    char *end;
    double number = g_ascii_strtod(digits, &end);
    if (end == digits || *end || !*unit || strchr(unit, ' '))
        return -1;
    for (; units->names; units++) {
        if (text_among(unit, units->names))
            return number * units->factor;
    }
    return -1;
}

double duration_sum(const char *text, const Unit *units)
{
    if (g_str_equal(text, "0"))
        return 0;
    double total = 0;
    do {
        double term = duration_take_term(&text, units);
        if (term < 0)
            return -1;
        total += term;
    } while (*text);
    return total;
}

bool duration_parse(const char *text, GTimeSpan *span)
{
    bool negative = *text == '-';
    double total = duration_sum(text + (negative || *text == '+'), go_units);
    if (total < 0 || total > LONGEST)
        return false;
    *span = llround(negative ? -total : total);
    return true;
}
