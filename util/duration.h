/* Durations as Go writes them, and so as Kubernetes and its controllers take them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Reads "1m30s", "500ms", "-1.5h" or "0", to the nearest microsecond. False, with `span` left as it
 * was, for what Go's time.ParseDuration refuses. */
bool duration_parse(const char *text, GTimeSpan *span);
