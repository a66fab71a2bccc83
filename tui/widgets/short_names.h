/* Shortens names by the words that they share, so that each can still be told from the others:
 * "acme-storefront-cart-service" becomes "…cart-service". */
#pragma once

#include <glib.h>

typedef struct ShortNames ShortNames;

/* `names` may repeat. Their words end at "-", "." or "/". */
ShortNames *short_names_new(const GPtrArray *names);
void short_names_free(ShortNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ShortNames, short_names_free)

/* Returns the width that the names need without the words that all of them have. */
int short_names_width(const ShortNames *names);

/* Returns `name` without as many shared words as it takes to fit `width`. It may still be too long.
 * A word that all names have goes from all of them or from none, so that they stay aligned. */
char *short_names_fit(const ShortNames *names, const char *name, int width);
