/* Makes tokens (see types/token.h), and remembers the literal values that may be revealed. */
#pragma once

#include "model/types/token.h"

enum { MASK_KEY_SIZE = 32 };

typedef struct Mask Mask;

/* `key` must be random. Literals can be revealed later only if `remembers` is true. */
Mask *mask_new(const guint8 key[MASK_KEY_SIZE], bool remembers);
void mask_free(Mask *mask);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mask, mask_free)

void mask_append_digest(Mask *mask, GString *out, const char *value, gsize length);
void mask_append_literal(Mask *mask, GString *out, const char *value);

/* The value of a literal's token, or "<hidden>" if `reveal` is NULL or does not have it. */
const char *mask_reveal(const Mask *reveal, const char *token);
