/* A line of a container's log, made fit to show. */
#pragma once

#include <glib.h>

/* As text_clean(), but colours and a final carriage return just go. `raw` ends in a NUL. */
char *logline_clean(const char *raw, gsize length);
