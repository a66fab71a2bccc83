#include "model/types/token.h"

#include <string.h>

const char *token_find(const char *text)
{
    for (const char *at = text; (at = strchr(at, TOKEN_DIGEST[0])); at++)
        if ((g_str_has_prefix(at, TOKEN_DIGEST) || g_str_has_prefix(at, TOKEN_LITERAL)) &&
            strnlen(at, TOKEN_LENGTH) == TOKEN_LENGTH)
            return at;
    return NULL;
}

bool token_is_whole(const char *text)
{
    return *text == TOKEN_DIGEST[0] && token_find(text) == text && !text[TOKEN_LENGTH];
}

bool tokens_differ(const char *one, const char *other)
{
    if (!one || !other || one == other)
        return one != other;
    for (;;) {
        const char *mine = token_find(one), *theirs = token_find(other);
        if (!mine || !theirs)
            return !g_str_equal(one, other);
        gsize lead = (gsize)(mine - one) + TOKEN_PREFIX_LENGTH;
        if (theirs - other != mine - one || strncmp(one, other, lead) != 0)
            return true;
        bool same_run = !strncmp(one + lead, other + lead, TOKEN_RUN_LENGTH);
        if (same_run && strncmp(mine, theirs, TOKEN_LENGTH) != 0)
            return true;
        one = mine + TOKEN_LENGTH;
        other = theirs + TOKEN_LENGTH;
    }
}
