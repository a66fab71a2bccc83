#include "model/redact/mask.h"

#include <string.h>

enum {
    HASH_LENGTH = TOKEN_LENGTH - TOKEN_MARK_LENGTH - TOKEN_RUN_LENGTH,
    REMEMBERED_BYTES = 4 << 20, /* Up to twice this; an older literal then stays hidden. */
    ENTRY_BYTES = 96,           /* About what a table entry costs beside its text. */
};

struct Mask {
    guint8 key[MASK_KEY_SIZE];
    GChecksum *checksum;
    char run[TOKEN_RUN_LENGTH + 1];
    GHashTable *literals, *older_literals; /* Token → value. */
    gsize literal_bytes;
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
    keyed_hash(mask, "\0run", 4, mask->run, TOKEN_RUN_LENGTH);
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
    append_token(mask, out, TOKEN_DIGEST, value, length);
}

void mask_append_literal(Mask *mask, GString *out, const char *value)
{
    gsize length = strlen(value);
    append_token(mask, out, TOKEN_LITERAL, value, length);
    const char *token = out->str + out->len - TOKEN_LENGTH;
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

const char *mask_reveal(const Mask *reveal, const char *token)
{
    const char *value = NULL;
    if (reveal && reveal->literals && !(value = g_hash_table_lookup(reveal->literals, token)))
        value = g_hash_table_lookup(reveal->older_literals, token);
    return value ? value : "<hidden>";
}
