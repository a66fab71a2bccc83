/* Measures and breaks text by terminal columns. A character may be 0, 1 or 2 columns wide.
 * LC_CTYPE must be set. */
#pragma once

#include <glib.h>

/* Returns 1 for an unprintable character, since it is drawn as a question mark. */
int text_character_width(gunichar character);
int text_width(const char *text);

/* Returns how many bytes of `text` fit in `columns`. */
gsize text_fit(const char *text, int columns);
/* Like text_fit(), but stops at a space or comma if there is one. Returns 0 only for empty
 * text. */
gsize text_break(const char *text, int columns);

/* Returns `text` in ASCII: "->" for an arrow, "e" for "é", and "?" where there is no
 * substitute. */
char *text_to_ascii(const char *text);

/* Splits a shell command into lines that fit. Each but the last ends in a backslash, so that
 * pasting them all gives the same command. */
GPtrArray *text_wrap_command(const char *command, int columns);
