#include "tui/term/text_width.h"

#include <stdbool.h>
#include <string.h>
#include <wchar.h>

int text_character_width(gunichar character)
{
    int columns = character < 0x80 ? 1 : wcwidth((wchar_t)character);
    return columns < 0 ? 1 : columns;
}

int text_width(const char *text)
{
    int columns = 0;
    for (; *text; text = g_utf8_next_char(text))
        columns += text_character_width(g_utf8_get_char(text));
    return columns;
}

gsize text_fit(const char *text, int columns)
{
    const char *at = text;
    while (*at && (columns -= text_character_width(g_utf8_get_char(at))) >= 0)
        at = g_utf8_next_char(at);
    return at - text;
}

gsize text_break(const char *text, int columns)
{
    gsize fit = text_fit(text, columns);
    if (!text[fit])
        return fit;
    for (gsize end = fit; end > 0; end--)
        if (text[end] == ' ' || text[end - 1] == ',')
            return end;
    return fit ? fit : (gsize)(g_utf8_next_char(text) - text);
}

static void append_substitute(GString *out, gunichar character)
{
    static const struct {
        gunichar character;
        const char *text;
    } substitutes[] = {
        {U'→', "->"}, {U'←', "<-"}, {U'…', "..."}, {U'·', "-"},  {U'–', "-"},  {U'—', "-"},
        {U'×', "x"},  {U'‘', "'"},  {U'’', "'"},   {U'“', "\""}, {U'”', "\""}, {U'≥', ">="},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(substitutes); i++) {
        if (substitutes[i].character == character) {
            g_string_append(out, substitutes[i].text);
            return;
        }
    }
    gunichar base = 0;
    g_unichar_fully_decompose(character, FALSE, &base, 1);
    g_string_append_c(out, base < 0x80 ? (char)base : '?');
}

char *text_to_ascii(const char *text)
{
    GString *out = g_string_new(NULL);
    for (; *text; text = g_utf8_next_char(text)) {
        if ((guchar)*text < 0x80)
            g_string_append_c(out, *text);
        else
            append_substitute(out, g_utf8_get_char(text));
    }
    return g_string_free(out, FALSE);
}

/* Where a line of a command may end, and the quote that is open there. */
typedef struct {
    const char *at;
    char quote;
} Cut;

/* Returns whether the space is between a short flag and its value, as in "-o yaml". */
static bool follows_short_flag(const char *start, const char *space)
{
    return space - start > 3 && space[-3] == ' ' && space[-2] == '-' && space[1] != '-';
}

/* Returns the last unquoted space within `columns` that does not part a short flag from its
 * value, or else the last character that fits. */
static Cut find_cut(Cut from, int columns)
{
    const char *limit = from.at + MAX(text_fit(from.at, columns), 1);
    Cut cut = from, space = {0};
    for (; cut.at < limit; cut.at = g_utf8_next_char(cut.at)) {
        if (*cut.at == '\\' && cut.quote != '\'' && cut.at[1])
            cut.at++;
        else if (*cut.at == ' ' && !cut.quote && cut.at > from.at)
            space = space.at && follows_short_flag(from.at, cut.at) ? space : cut;
        else if (*cut.at == cut.quote)
            cut.quote = 0;
        else if (!cut.quote && (*cut.at == '\'' || *cut.at == '"'))
            cut.quote = *cut.at;
    }
    return space.at ? space : cut;
}

GPtrArray *text_wrap_command(const char *command, int columns)
{
    /* An opening quote, an escaped character, a closing quote and the backslash. */
    enum { OVERHEAD = 4 };
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (Cut from = {command}; *from.at;) {
        GString *line = g_string_new(NULL);
        if (from.quote)
            g_string_append_c(line, from.quote);
        bool last = !from.at[text_fit(from.at, columns - (int)line->len)];
        Cut cut = last ? (Cut){from.at + strlen(from.at)} : find_cut(from, columns - OVERHEAD);
        if (*cut.at == ' ' && !cut.quote)
            cut.at++;
        g_string_append_len(line, from.at, cut.at - from.at);
        if (cut.quote)
            g_string_append_c(line, cut.quote);
        if (*cut.at)
            g_string_append_c(line, '\\');
        g_ptr_array_add(lines, g_string_free(line, FALSE));
        from = cut;
    }
    return lines;
}
