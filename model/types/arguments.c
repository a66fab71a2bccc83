#include "model/types/arguments.h"

#include <string.h>

#include "model/types/token.h"
#include "util/each.h"
#include "util/json_path.h"

enum { MOST_NAMED = 3, MOST_OPTIONS = 256, LONGEST_VALUE = 40 };

/* A flag and the words up to the next one. Words before the first flag have the name "". */
typedef struct {
    char *name;
    GString *value;
} Option;

static void option_free(gpointer data)
{
    Option *option = data;
    g_free(option->name);
    g_string_free(option->value, TRUE);
    g_free(option);
}

static void add_word(GPtrArray *options, const char *word)
{
    bool is_flag = *word == '-' && !g_ascii_isdigit(word[1]);
    if (is_flag || !options->len) {
        gsize length = is_flag ? strcspn(word, "=" TOKEN_LITERAL) : 0;
        Option option = {g_strndup(word, length), g_string_new(NULL)};
        g_ptr_array_add(options, g_memdup2(&option, sizeof option));
        word += length + (word[length] == '=');
    }
    const Option *last = each_last(options);
    if (*word)
        text_list(last->value, " ", "%s", word);
}

static GPtrArray *options_of(const char *json)
{
    GPtrArray *options = g_ptr_array_new_with_free_func(option_free);
    g_autoptr(json_object) list = json ? json_tokener_parse(json) : NULL;
    EACH_ITEM (item, list) {
        g_auto(GStrv) words = g_strsplit(json_object_get_string(item), " ", -1);
        for (char **word = words; *word; word++)
            add_word(options, *word);
    }
    return options;
}

/* Removes the options that both lists have. */
static void drop_unchanged(GPtrArray *before, GPtrArray *after)
{
    for (guint i = after->len; i > 0; i--) {
        const Option *new = each_at(after, i - 1);
        EACH (Option, old, before) {
            if (g_str_equal(old->name, new->name) &&
                !tokens_differ(old->value->str, new->value->str)) {
                g_ptr_array_remove(before, old);
                g_ptr_array_remove_index(after, i - 1);
                break;
            }
        }
    }
}

static bool can_show(const Option *option)
{
    const GString *value = option->value;
    return value->len && value->len <= LONGEST_VALUE && !token_find(value->str);
}

static Option *option_named(const GPtrArray *options, const char *name)
{
    EACH (Option, option, options)
        if (g_str_equal(option->name, name))
            return option;
    return NULL;
}

/* Either option may be NULL. */
static char *describe(const Option *old, const Option *new)
{
    const Option *option = new ? new : old;
    if (!*option->name)
        return NULL;
    if (old && new &&can_show(old) && can_show(new))
        return g_strdup_printf("%s %s → %s", new->name, old->value->str, new->value->str);
    if (old && new)
        return g_strconcat(new->name, " changed", NULL);
    if (new &&can_show(new))
        return g_strdup_printf("%s %s added", new->name, new->value->str);
    return g_strconcat(option->name, new ? " added" : " removed", NULL);
}

char *arguments_describe_change(const char *before_json, const char *after_json)
{
    g_autoptr(GPtrArray) before = options_of(before_json);
    g_autoptr(GPtrArray) after = options_of(after_json);
    if (before->len > MOST_OPTIONS || after->len > MOST_OPTIONS)
        return NULL;
    drop_unchanged(before, after);

    g_autoptr(GPtrArray) phrases = g_ptr_array_new_with_free_func(g_free);
    EACH (const Option, new, after) {
        Option *old = option_named(before, new->name);
        g_ptr_array_add(phrases, describe(old, new));
        g_ptr_array_remove(before, old);
    }
    EACH (const Option, old, before)
        g_ptr_array_add(phrases, describe(old, NULL));
    if (!phrases->len || g_ptr_array_find(phrases, NULL, NULL))
        return NULL;

    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(phrases->len, MOST_NAMED); i++)
        text_list(text, ", ", "%s", (const char *)each_at(phrases, i));
    if (phrases->len > MOST_NAMED)
        text_list(text, ", ", "%u more", phrases->len - MOST_NAMED);
    return g_string_free(text, FALSE);
}
