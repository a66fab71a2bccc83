/* Escapes text from a cluster for Markdown, so that the text cannot form a link, image, mention or
 * other markup. */
#pragma once

#include <glib.h>

/* Appends one line that has no control characters. Text between a pair of backquotes stays a code
 * span, and any other word that could be read as markup becomes one. */
void markdown_append(GString *out, const char *text);

/* Appends `lead` as it is, then the formatted text as markdown_append() does, and a newline. */
void markdown_line(GString *out, const char *lead, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Appends a row of a table, with one string for each cell. */
void markdown_row(GString *out, ...) G_GNUC_NULL_TERMINATED;
