/* Short names for one workload's digests: #1, #2, in the order in which they are first shown. */
#pragma once

#include "model/redact/mask.h"

typedef struct DigestAliases DigestAliases;

DigestAliases *digest_aliases_new(void);
void digest_aliases_free(DigestAliases *aliases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DigestAliases, digest_aliases_free)

/* Returns `text` with each digest's token replaced by its alias. A literal's token becomes its
 * value if `reveal` is given and remembers it, and "<hidden>" otherwise. */
char *digest_aliases_show(DigestAliases *aliases, const char *text, const Mask *reveal);
