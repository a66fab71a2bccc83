/* Escapes text from a cluster for Markdown, so that the text cannot form a link, image, mention or
 * other markup. */
#pragma once

#include <glib.h>

/* Appends one line that has no control characters. Text between a pair of backquotes stays a code
 * span, and any other word that could be read as markup becomes one. */
void markdown_append(GString *out, const char *text);
