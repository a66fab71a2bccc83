#include "app/common/markdown.h"

#include <stdbool.h>
#include <string.h>

static bool is_plain(const char *word)
{
    g_autofree char *lower = g_ascii_strdown(word, -1);
    return !strpbrk(word, "\\`*_[]<>#@&|~$!") && !strstr(word, "://") && !strstr(lower, "www.");
}

static void append_code(GString *out, const char *text, gsize length)
{
    /* Two spans that touch would read as one with a double backquote inside. */
    if (out->len && out->str[out->len - 1] == '`')
        g_string_append_c(out, ' ');
    g_autofree char *inner = g_strdelimit(g_strndup(text, length), "`", '\'');
    g_string_append_printf(out, "`%s`", inner);
}

static void append_word(GString *out, const char *word)
{
    gsize code = is_plain(word) ? 0 : strlen(word);
    while (code && strchr(".,;:", word[code - 1]))
        code--;
    if (code)
        append_code(out, word, code);
    g_string_append(out, word + code);
}

static void append_words(GString *out, const char *text, gsize length)
{
    g_autofree char *copy = g_strndup(text, length);
    g_auto(GStrv) words = g_strsplit(copy, " ", -1);
    for (char **word = words; *word; word++) {
        if (word != words)
            g_string_append_c(out, ' ');
        append_word(out, *word);
    }
}

void markdown_append(GString *out, const char *text)
{
    const char *open;
    const char *close;
    while ((open = strchr(text, '`')) && (close = strchr(open + 1, '`'))) {
        append_words(out, text, open - text);
        if (close > open + 1)
            append_code(out, open + 1, close - open - 1);
        text = close + 1;
    }
    append_words(out, text, strlen(text));
}
