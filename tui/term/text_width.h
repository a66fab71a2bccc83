/* Text in a terminal's columns: a character may take two, or none. Needs LC_CTYPE to be set. */
#pragma once

#include <glib.h>

/* 1 for a character that cannot be shown, since a question mark stands for it. */
int measure_character(gunichar character);
int measure_text(const char *text);

/* How many bytes of `text` fit in `columns`. */
gsize measure_fit(const char *text, int columns);
/* Likewise, but up to a space or a comma if there is one; never 0 unless `text` is empty. */
gsize measure_break(const char *text, int columns);

/* `text` with "->" for an arrow, "e" for "é", and "?" for what has no likeness. */
char *measure_ascii(const char *text);

/* A shell command as lines that fit, each but the last ending in a backslash, so that pasting them
 * all gives the same command. */
GPtrArray *measure_command(const char *command, int columns);
