/* Text from a cluster as Markdown in which it stays text: no link, image, mention or markup. */
#pragma once

#include <glib.h>

/* Appends one clean line of prose. What stands between a pair of backquotes stays a code span, and
 * each other word that could be taken for markup becomes one. */
void markdown_append(GString *out, const char *text);
