/* A token replaces a value that must not be shown. Equal values get equal tokens, under a key that
 * is made at start and stored nowhere. So a token reveals only that a value changed or came back.
 *
 * A token has three parts: a mark, an id for this run of the program, and the keyed hash. The mark
 * is a private-use character, which redaction removes from the cluster's own text. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TOKEN_DIGEST "\xee\x80\x80"  /* Never revealed; shown as #1, #2. */
#define TOKEN_LITERAL "\xee\x80\x81" /* A literal value; shown as <hidden> unless revealed. */

enum { TOKEN_PREFIX_LENGTH = 3, TOKEN_RUN_LENGTH = 4, TOKEN_LENGTH = 19 };

/* The first token in `text`, or NULL. */
const char *token_find(const char *text);
/* Whether `text` is one token and nothing else. */
bool token_is_whole(const char *text);
/* Whether two values, either of which may be NULL, are known to differ. Tokens from different runs
 * cannot be compared, so they do not count as different. */
bool tokens_differ(const char *one, const char *other);
