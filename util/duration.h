/* Durations as Go writes them, and so as Kubernetes and its controllers take them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Reads "1m30s", "500ms", "-1.5h" or "0", to the nearest microsecond. False, with `span` left as it
 * was, for what Go's time.ParseDuration refuses. */
bool duration_parse(const char *text, GTimeSpan *span);

/* One row of a table of units. The table ends with {NULL}. */
typedef struct {
    const char *names; /* Separated by spaces. */
    double factor;
} Unit;

/* Adds up the terms of text such as "1h30m", each multiplied by its unit's factor. Only "0" needs
 * no unit. Returns -1 for any other text. */
double duration_sum(const char *text, const Unit *units);

/* Reads one term, such as "1.5h", and moves `text` past it. Returns -1 if there is none. */
double duration_take_term(const char **text, const Unit *units);
