#include "model/redact/digest_aliases.h"

enum { MOST_ALIASES = 256 };

struct DigestAliases {
    GPtrArray *tokens; /* NULL until there is one. */
    guint dropped;
};

DigestAliases *digest_aliases_new(void)
{
    return g_new0(DigestAliases, 1);
}

void digest_aliases_free(DigestAliases *aliases)
{
    g_clear_pointer(&aliases->tokens, g_ptr_array_unref);
    g_free(aliases);
}

static guint alias_number(DigestAliases *aliases, const char *token)
{
    if (!aliases->tokens)
        aliases->tokens = g_ptr_array_new_with_free_func(g_free);
    guint index;
    if (g_ptr_array_find_with_equal_func(aliases->tokens, token, g_str_equal, &index))
        return aliases->dropped + index + 1;
    if (aliases->tokens->len == MOST_ALIASES) {
        g_ptr_array_remove_index(aliases->tokens, 0);
        aliases->dropped++;
    }
    g_ptr_array_add(aliases->tokens, g_strdup(token));
    return aliases->dropped + aliases->tokens->len;
}

char *digest_aliases_show(DigestAliases *aliases, const char *text, const Mask *reveal)
{
    if (!token_find(text))
        return g_strdup(text); /* A GString's spare room would stay with each timeline entry. */
    GString *out = g_string_new(NULL);
    for (const char *at; (at = token_find(text)); text = at + TOKEN_LENGTH) {
        char token[TOKEN_LENGTH + 1];
        g_strlcpy(token, at, sizeof token);
        g_string_append_len(out, text, at - text);
        if (g_str_has_prefix(token, TOKEN_DIGEST))
            g_string_append_printf(out, "#%u", alias_number(aliases, token));
        else
            g_string_append(out, mask_reveal(reveal, token));
    }
    return g_string_free(g_string_append(out, text), FALSE);
}
