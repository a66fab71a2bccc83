#include "tui/widgets/short_names.h"

#include "util/each.h"

#include <stdbool.h>
#include <string.h>

enum { MOST_WORDS = 8 }; /* How many words are tried, since each costs a pass over the names. */

#define SEPARATORS "-./"

struct ShortNames {
    GPtrArray *words;           /* The words that may go, in the order in which they do. */
    guint universal;            /* How many of the first are in every name. */
    int widths[MOST_WORDS + 1]; /* Of the longest name, by the number of words that are gone. */
};

typedef struct {
    char *text;
    guint names;     /* How many names have it. */
    guint last_name; /* The last of those, counted from 1. */
} Word;

static void word_free(gpointer word)
{
    g_free(((Word *)word)->text);
    g_free(word);
}

static bool is_among(const GPtrArray *words, guint count, const char *word, gsize length)
{
    for (guint i = 0; i < count; i++)
        if (strlen(words->pdata[i]) == length && !strncmp(words->pdata[i], word, length))
            return true;
    return false;
}

/* Replaces each run of the first `count` words with an ellipsis. A kind's prefix stays, and so
 * does a name that would lose every word. */
static char *without(const GPtrArray *words, guint count, const char *name)
{
    GString *text = g_string_new(NULL);
    bool kept_any = false, in_run = false;
    for (const char *word = name; *word;) {
        gsize length = strcspn(word, SEPARATORS), whole = length + (word[length] != 0);
        bool is_kind = word[length] == '/';
        bool goes = !is_kind && is_among(words, count, word, length);
        if (goes && !in_run && kept_any)
            g_string_truncate(text, text->len - 1);
        if (!goes)
            g_string_append_len(text, word, (gssize)whole);
        else if (!in_run)
            g_string_append(text, "…");
        kept_any |= !goes && !is_kind;
        in_run = goes;
        word += whole;
    }
    return g_string_free(kept_any ? text : g_string_assign(text, name), FALSE);
}

/* Returns the width of the longest name without `words`, or -1 if two would read the same. */
static int width_without(const GPtrArray *words, const GPtrArray *names)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int widest = 0;
    EACH (const char, name, names) {
        char *text = without(words, words->len, name);
        widest = MAX(widest, (int)g_utf8_strlen(text, -1));
        if (!g_hash_table_add(seen, text))
            return -1;
    }
    return widest;
}

static int compare_words(gconstpointer one, gconstpointer other)
{
    return (int)(*(Word *const *)other)->names - (int)(*(Word *const *)one)->names;
}

/* Returns the Words: the most common first, and then in the order in which they were met. */
static GPtrArray *count_words(const GPtrArray *names)
{
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *words = g_ptr_array_new_with_free_func(word_free);
    EACH (const char, name, names) {
        const char *slash = strchr(name, '/');
        g_auto(GStrv) texts = g_strsplit_set(slash ? slash + 1 : name, SEPARATORS, -1);
        for (char **text = texts; *text; text++) {
            Word *word = g_hash_table_lookup(by_text, *text);
            if (!word) {
                word = g_new0(Word, 1);
                word->text = g_strdup(*text);
                g_ptr_array_add(words, word);
                g_hash_table_insert(by_text, word->text, word);
            }
            word->names += word->last_name != name_index + 1;
            word->last_name = name_index + 1;
        }
    }
    g_ptr_array_sort(words, compare_words);
    return words;
}

ShortNames *short_names_new(const GPtrArray *names)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) distinct = g_ptr_array_new();
    EACH (char, name, names)
        if (g_hash_table_add(seen, name))
            g_ptr_array_add(distinct, name);

    ShortNames *made = g_new0(ShortNames, 1);
    made->words = g_ptr_array_new_with_free_func(g_free);
    made->widths[0] = width_without(made->words, distinct);
    g_autoptr(GPtrArray) words = count_words(distinct);
    EACH (const Word, word, words) {
        if (word->names < 2 || word_index == MOST_WORDS)
            break;
        g_ptr_array_add(made->words, g_strdup(word->text));
        int width = width_without(made->words, distinct);
        if (width < 0) {
            g_ptr_array_remove_index(made->words, made->words->len - 1);
            continue;
        }
        made->widths[made->words->len] = width;
        made->universal += word->names == distinct->len;
    }
    return made;
}

void short_names_free(ShortNames *names)
{
    g_ptr_array_unref(names->words);
    g_free(names);
}

int short_names_width(const ShortNames *names)
{
    return names->widths[names->universal];
}

char *short_names_fit(const ShortNames *names, const char *name, int width)
{
    guint count = 0;
    while (count < names->universal && names->widths[count] > width)
        count++;
    char *text = without(names->words, count, name);
    while (count < names->words->len && g_utf8_strlen(text, -1) > width) {
        g_free(text);
        text = without(names->words, ++count, name);
    }
    return text;
}
