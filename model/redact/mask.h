/* Tokens stand in for what must not be shown. Equal values get equal tokens, under a key that is
 * made at start and stored nowhere, so a token tells "changed" and "the same again" and no more.
 *
 * A token is a mark (a private-use character, which cleaning removes from the cluster's own
 * text), MASK_RUN_LENGTH characters that name the run, and the keyed hash. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define MASK_DIGEST "\xee\x80\x80"  /* Never revealed; shown as #1, #2. */
#define MASK_LITERAL "\xee\x80\x81" /* A literal value; shown as <hidden> unless revealed. */

enum { MASK_KEY_SIZE = 32, MASK_MARK_LENGTH = 3, MASK_RUN_LENGTH = 4, MASK_TOKEN_LENGTH = 19 };

typedef struct Mask Mask;

/* `key` must be random. Only a mask that `remembers` can reveal literals. */
Mask *mask_new(const guint8 key[MASK_KEY_SIZE], bool remembers);
void mask_free(Mask *mask);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mask, mask_free)

void mask_append_digest(Mask *mask, GString *out, const char *value, gsize length);
void mask_append_literal(Mask *mask, GString *out, const char *value);

/* The first token in `text`, or NULL. */
const char *mask_find(const char *text);

/* Whether `text` is one token and nothing else. */
bool mask_is_token(const char *text);

/* Whether two values, either of which may be NULL, are known to differ. Tokens of different runs
 * cannot be compared, and so are not. */
bool mask_differs(const char *one, const char *other);

/* Numbers one workload's digests in the order in which they are first shown. */
typedef struct DigestAliases DigestAliases;

DigestAliases *digest_aliases_new(void);
void digest_aliases_free(DigestAliases *aliases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DigestAliases, digest_aliases_free)

/* `text` with its tokens replaced. Literals are revealed if `reveal` is given and has them. */
char *digest_aliases_show(DigestAliases *aliases, const char *text, const Mask *reveal);
