#include "util/intern.h"

#include "util/text.h"

#include <string.h>

typedef struct {
    guint references;
    char text[];
} Interned;

static GHashTable *texts; /* A set of Interned.text. */

static Interned *holder_of(char *text)
{
    return G_STRUCT_MEMBER_P(text, -G_STRUCT_OFFSET(Interned, text));
}

char *intern_new(const char *text)
{
    if (!text)
        return NULL;
    if (!texts)
        texts = g_hash_table_new(text_hash, g_str_equal);
    char *known = g_hash_table_lookup(texts, text);
    if (known)
        return intern_ref(known);
    gsize size = strlen(text) + 1;
    Interned *interned = g_malloc(sizeof *interned + size);
    interned->references = 1;
    g_hash_table_add(texts, memcpy(interned->text, text, size));
    return interned->text;
}

char *intern_ref(char *text)
{
    if (text)
        holder_of(text)->references++;
    return text;
}

void intern_unref(char *text)
{
    if (!text || --holder_of(text)->references)
        return;
    g_hash_table_remove(texts, text);
    g_free(holder_of(text));
}
