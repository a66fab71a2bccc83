#include "app/cli/options.h"

#include "app/common/error.h"
#include "util/quantity.h"
#include "util/spelling.h"

#include <string.h>

static gint64 read_switch(const Flag *flag, const char *text)
{
    g_autofree char *word = g_ascii_strdown(text, -1);
    bool dry_run = flag->offset == offsetof(Options, dry_run);
    if (text_among(word, "true t 1") || (dry_run && text_among(word, "server client")))
        return TRUE;
    return text_among(word, "false f 0") || (dry_run && g_str_equal(word, "none")) ? FALSE : -1;
}

static gint64 read_choice(const Flag *flag, const char *text)
{
    g_auto(GStrv) choices = g_strsplit(flag->value, "|", -1);
    for (int i = 0; choices[i]; i++)
        if (g_str_equal(choices[i], text))
            return i;
    return -1;
}

/* Returns -1 if `text` is invalid. Sets `wanted` to a description of what is valid. */
static gint64 read_number(const Flag *flag, const char *text, const char **wanted)
{
    switch (flag->type) {
    case VALUE_NONE:
        *wanted = "true, false or no value";
        return read_switch(flag, text);
    case VALUE_CHOICE:
        *wanted = flag->value;
        return read_choice(flag, text);
    case VALUE_SPAN:
        *wanted = "a span of time with its unit, such as 90s, 1h30m or 7d";
        return quantity_span(text);
    case VALUE_SIZE:
        *wanted = "a size such as 500kB or 1MiB";
        return quantity_size(text);
    default:
        *wanted = "a whole number";
        return quantity_number(text);
    }
}

static void append(char ***list, const char *text)
{
    guint length = *list ? g_strv_length(*list) : 0;
    *list = g_renew(char *, *list, length + 2);
    (*list)[length] = g_strdup(text);
    (*list)[length + 1] = NULL;
}

static bool store(Options *options, const Flag *flag, const char *text, GError **error)
{
    gpointer member = G_STRUCT_MEMBER_P(options, flag->offset);
    if (flag->type == VALUE_LIST) {
        append(member, text);
        return true;
    }
    if (flag->type == VALUE_TEXT) {
        g_free(*(char **)member);
        *(char **)member = *text ? g_strdup(text) : NULL;
        /* An empty variable in a script must not turn `--from "$FILE"` into the live cluster. */
        return *text || !flag->help || flag->group & (FLAGS_COMMON | FLAGS_CONNECTION) ||
               error_set(error, APP_ERROR_USAGE, "--%s needs a value", flag->name);
    }

    const char *wanted;
    gint64 number = read_number(flag, text, &wanted);
    if (number < 0)
        return error_set(error, APP_ERROR_USAGE, "--%s takes %s, not \"%s\"", flag->name, wanted,
                         text);
    if (flag->least && number < read_number(flag, flag->least, &wanted))
        return error_set(error, APP_ERROR_USAGE, "--%s must be at least %s", flag->name,
                         flag->least);
    if (flag->type == VALUE_NONE || flag->type == VALUE_CHOICE)
        *(int *)member = number;
    else
        *(gint64 *)member = number;
    return true;
}

static bool refuse_unknown(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const Flag *flag;
    for (guint i = 0; (flag = flag_at(i)); i++)
        g_ptr_array_add(names, (gpointer)flag->name);
    g_ptr_array_add(names, NULL);

    const char *meant = spelling_typo(name, (const char *const *)names->pdata);
    if (meant)
        return error_set(error, APP_ERROR_USAGE, "unknown flag --%s; did you mean --%s?", name,
                         meant);
    return error_set(error, APP_ERROR_USAGE, "unknown flag --%s", name);
}

/* GOption cannot read kubectl's spellings: it knows neither -nshop nor -v=6, and reads --yes=false
 * as yes. */
typedef struct {
    char **next;
    Options *options;
    GPtrArray *given;
    GPtrArray *words;
} Parser;

/* `value` is NULL unless it was joined to the flag. */
static bool parse_value(Parser *parser, const Flag *flag, const char *value, GError **error)
{
    if (!value && flag->type == VALUE_NONE)
        value = "true";
    if (!value && flag->type == VALUE_LEVEL &&
        (!*parser->next || quantity_number(*parser->next) < 0))
        value = "1";
    if (!value && !*parser->next)
        return error_set(error, APP_ERROR_USAGE, "--%s needs a value", flag->name);
    g_ptr_array_add(parser->given, (gpointer)flag);
    return store(parser->options, flag, value ? value : *parser->next++, error);
}

static bool parse_long(Parser *parser, const char *word, GError **error)
{
    const char *equals = strchr(word, '=');
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    const Flag *flag = flag_named(name);
    if (!flag)
        return refuse_unknown(name, error);
    return parse_value(parser, flag, equals ? equals + 1 : NULL, error);
}

static bool parse_letters(Parser *parser, const char *letters, GError **error)
{
    while (*letters) {
        const Flag *flag = flag_lettered(*letters++);
        if (!flag)
            return error_set(error, APP_ERROR_USAGE, "unknown flag -%c", letters[-1]);
        if (*letters == '=' || (*letters && flag->type != VALUE_NONE))
            return parse_value(parser, flag, letters + (*letters == '='), error);
        if (!parse_value(parser, flag, NULL, error))
            return false;
    }
    return true;
}

static bool parse_words(Parser *parser, GError **error)
{
    for (bool ended = false; *parser->next;) {
        const char *word = *parser->next++;
        if (ended || word[0] != '-' || !word[1])
            g_ptr_array_add(parser->words, g_strdup(word));
        else if (g_str_equal(word, "--"))
            ended = true;
        else if (word[1] == '-' ? !parse_long(parser, word + 2, error)
                                : !parse_letters(parser, word + 1, error))
            return false;
    }
    return true;
}

static void set_defaults(Options *options)
{
    *options = (Options){0};
    const Flag *flag;
    for (guint i = 0; (flag = flag_at(i)); i++)
        if (flag->fallback)
            store(options, flag, flag->fallback, NULL);
}

char **options_parse(Options *options, char **argv, GPtrArray *given, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    set_defaults(options);
    if (!parse_words(&(Parser){argv, options, given, words}, error))
        return NULL;

    options->read_only |= options->kiosk;
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_steal(words, NULL);
}

void options_clear(Options *options)
{
    const Flag *flag;
    for (guint i = 0; (flag = flag_at(i)); i++) {
        gpointer member = G_STRUCT_MEMBER_P(options, flag->offset);
        if (flag->type == VALUE_TEXT)
            g_clear_pointer((char **)member, g_free);
        else if (flag->type == VALUE_LIST)
            g_clear_pointer((char ***)member, g_strfreev);
    }
}
