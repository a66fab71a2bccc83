/* Spans of time and sizes, as people write them. Each parser returns -1 for anything else. */
#pragma once

#include <glib.h>

/* "90s", "1h30m", "1.5h", "7d", "0"; in seconds, rounded up. Any other number needs its unit. */
gint64 quantity_span(const char *text);

/* "4096", "500kB", "1MiB", "2Gi"; in bytes. */
gint64 quantity_size(const char *text);

gint64 quantity_number(const char *text);
