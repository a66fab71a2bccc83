/* Removes possible secrets from error messages. When in doubt, it removes too much. */
#pragma once

#include <glib.h>

/* Returns an error message that is safe to show; the original may quote a whole Secret. Applies
 * text_clean(), and cuts embedded objects, rejected values, quoted commands, a hook's output,
 * credentials and digests. */
char *text_scrub(const char *text);

/* The length of the digest that starts at `at` within `text`, or 0. An image's digest is public,
 * and gives 0. */
gsize text_digest_at(const char *text, const char *at);
