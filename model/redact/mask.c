#include "model/redact/mask.h"

#include <string.h>

enum {
    HASH_LENGTH = MASK_TOKEN_LENGTH - MASK_MARK_LENGTH - MASK_RUN_LENGTH,
    REMEMBERED_BYTES = 4 << 20, /* Up to twice this; an older literal then stays hidden. */
    ENTRY_BYTES = 96,           /* About what a table entry costs beside its text. */
    MOST_LABELS = 256,
};

struct Mask {
    guint8 key[MASK_KEY_SIZE];
    GChecksum *checksum;
    char run[MASK_RUN_LENGTH + 1];
    GHashTable *literals, *older_literals; /* Token → value. */
    gsize literal_bytes;
};

struct DigestAliases {
    GPtrArray *tokens;
    guint dropped;
};

/* In letters alone, so that a token is never taken for a digest, by a person or by cleaning. */
static void keyed_hash(Mask *mask, const char *value, gsize length, char *out, guint characters)
{
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_reset(mask->checksum);
    g_checksum_update(mask->checksum, mask->key, sizeof mask->key);
    g_checksum_update(mask->checksum, (const guchar *)value, (gssize)length);
    g_checksum_get_digest(mask->checksum, digest, &size);
    for (guint i = 0; i < characters; i++)
        out[i] = (char)('g' + digest[i] % 20);
    out[characters] = '\0';
}

static GHashTable *literal_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

Mask *mask_new(const guint8 key[MASK_KEY_SIZE], bool remembers)
{
    Mask *mask = g_new0(Mask, 1);
    memcpy(mask->key, key, sizeof mask->key);
    mask->checksum = g_checksum_new(G_CHECKSUM_SHA256);
    keyed_hash(mask, "\0run", 4, mask->run, MASK_RUN_LENGTH);
    if (remembers) {
        mask->literals = literal_table();
        mask->older_literals = literal_table();
    }
    return mask;
}

void mask_free(Mask *mask)
{
    g_checksum_free(mask->checksum);
    g_clear_pointer(&mask->literals, g_hash_table_unref);
    g_clear_pointer(&mask->older_literals, g_hash_table_unref);
    g_free(mask);
}

static void append_token(Mask *mask, GString *out, const char *mark, const char *value,
                         gsize length)
{
    char hash[HASH_LENGTH + 1];
    keyed_hash(mask, value, length, hash, HASH_LENGTH);
    g_string_append(out, mark);
    g_string_append(out, mask->run);
    g_string_append(out, hash);
}

void mask_append_digest(Mask *mask, GString *out, const char *value, gsize length)
{
    append_token(mask, out, MASK_DIGEST, value, length);
}

void mask_append_literal(Mask *mask, GString *out, const char *value)
{
    gsize length = strlen(value);
    append_token(mask, out, MASK_LITERAL, value, length);
    const char *token = out->str + out->len - MASK_TOKEN_LENGTH;
    if (!mask->literals || g_hash_table_contains(mask->literals, token))
        return;
    if (mask->literal_bytes > REMEMBERED_BYTES) {
        g_hash_table_unref(mask->older_literals);
        mask->older_literals = mask->literals;
        mask->literals = literal_table();
        mask->literal_bytes = 0;
    }
    g_hash_table_insert(mask->literals, g_strdup(token), g_strdup(value));
    mask->literal_bytes += length + ENTRY_BYTES;
}

const char *mask_find(const char *text)
{
    for (const char *at = text; (at = strchr(at, MASK_DIGEST[0])); at++)
        if ((g_str_has_prefix(at, MASK_DIGEST) || g_str_has_prefix(at, MASK_LITERAL)) &&
            strnlen(at, MASK_TOKEN_LENGTH) == MASK_TOKEN_LENGTH)
            return at;
    return NULL;
}

bool mask_is_token(const char *text)
{
    return *text == MASK_DIGEST[0] && mask_find(text) == text && !text[MASK_TOKEN_LENGTH];
}

bool mask_differs(const char *one, const char *other)
{
    if (!one || !other || one == other)
        return one != other;
    for (;;) {
        const char *mine = mask_find(one), *theirs = mask_find(other);
        if (!mine || !theirs)
            return !g_str_equal(one, other);
        gsize lead = (gsize)(mine - one) + MASK_MARK_LENGTH;
        if (theirs - other != mine - one || strncmp(one, other, lead) != 0)
            return true;
        bool same_run = !strncmp(one + lead, other + lead, MASK_RUN_LENGTH);
        if (same_run && strncmp(mine, theirs, MASK_TOKEN_LENGTH) != 0)
            return true;
        one = mine + MASK_TOKEN_LENGTH;
        other = theirs + MASK_TOKEN_LENGTH;
    }
}

DigestAliases *digest_aliases_new(void)
{
    DigestAliases *aliases = g_new0(DigestAliases, 1);
    aliases->tokens = g_ptr_array_new_with_free_func(g_free);
    return aliases;
}

void digest_aliases_free(DigestAliases *aliases)
{
    g_ptr_array_unref(aliases->tokens);
    g_free(aliases);
}

static guint label_number(DigestAliases *aliases, const char *token)
{
    guint index;
    if (g_ptr_array_find_with_equal_func(aliases->tokens, token, g_str_equal, &index))
        return aliases->dropped + index + 1;
    if (aliases->tokens->len == MOST_LABELS) {
        g_ptr_array_remove_index(aliases->tokens, 0);
        aliases->dropped++;
    }
    g_ptr_array_add(aliases->tokens, g_strdup(token));
    return aliases->dropped + aliases->tokens->len;
}

static const char *literal_of(const Mask *reveal, const char *token)
{
    const char *value = NULL;
    if (reveal && reveal->literals && !(value = g_hash_table_lookup(reveal->literals, token)))
        value = g_hash_table_lookup(reveal->older_literals, token);
    return value ? value : "<hidden>";
}

char *digest_aliases_show(DigestAliases *aliases, const char *text, const Mask *reveal)
{
    GString *out = g_string_new(NULL);
    for (const char *at; (at = mask_find(text)); text = at + MASK_TOKEN_LENGTH) {
        char token[MASK_TOKEN_LENGTH + 1];
        g_strlcpy(token, at, sizeof token);
        g_string_append_len(out, text, at - text);
        if (g_str_has_prefix(token, MASK_DIGEST))
            g_string_append_printf(out, "#%u", label_number(aliases, token));
        else
            g_string_append(out, literal_of(reveal, token));
    }
    return g_string_free(g_string_append(out, text), FALSE);
}
