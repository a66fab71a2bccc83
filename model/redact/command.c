/* The part of clean.h that reads command lines: arguments, scripts and change-causes. The names of
 * flags and harmless values stay, and all else is hidden. */
#include "model/redact/value.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-"

enum {
    LONGEST_NAME = 80,
    LONGEST_PORT = 5,
    LONGEST_PROGRAM = 128,
};

/* MySQL's clients take -pPASSWORD, so other words that start with -p are not taken for names. */
static const char *const names_with_p = "-port -path -pprof -profile -proto -protocol -prefix "
                                        "-proxy -parallel -period -pidfile -pass -password";

/* Flags of kubectl and Helm whose values say where a change was made. */
static const char *const public_flags = "-n --namespace -f --filename --context --container "
                                        "--containers --image --type --version";

static bool is_java_option(const char *word)
{
    return g_str_has_prefix(word, "-XX:") || g_str_has_prefix(word, "-Xm") ||
           g_str_has_prefix(word, "-Xss");
}

/* The length of the flag's name at the start of `word`, or 0. After one dash, a word may be a long
 * name or a letter with its value attached; in doubt it is the latter. */
static gsize flag_length(const char *word)
{
    if (*word != '-')
        return 0;
    gsize length = strspn(word, NAME_CHARACTERS);
    if (is_java_option(word))
        return word[3] == ':' ? 4 + strspn(word + 4, NAME_CHARACTERS "+") : 3 + (word[3] != '\0');
    bool is_whole = length <= LONGEST_NAME && (!word[length] || word[length] == '=');
    if (word[1] == '-' || !word[1])
        return is_whole ? length : 0;
    if (!g_ascii_isalpha(word[1]))
        return 0;

    g_autofree char *name = g_strndup(word, length);
    bool is_lower = !name[strspn(name, G_CSET_a_2_z "_.-")];
    bool is_name = word[1] == 'p' ? text_among(name, names_with_p) : is_lower || word[length];
    return is_whole && is_name ? length : 2;
}

static bool is_bare_flag(const char *word)
{
    return *word == '-' && !word[flag_length(word)];
}

/* Whether the argument after `word` is taken for a secret, whatever it looks like. */
static bool takes_a_secret(const char *word)
{
    gsize length = strspn(word, NAME_CHARACTERS);
    return !word[length] && text_key_secrecy(word, length) != SECRECY_NONE;
}

/* One letter says little: -p 8080 is a port, and -p 271828 may be a password. */
static void append_value(const Redactor *redactor, GString *out, const char *flag,
                         const char *value)
{
    bool is_letter = *flag == '-' && strlen(flag) == 2;
    if (is_letter && strspn(value, G_CSET_DIGITS) > LONGEST_PORT)
        append_hidden(redactor, out, flag, value);
    else
        append_setting(redactor, out, flag, value);
}

static void append_flag(const Redactor *redactor, GString *out, const char *word)
{
    g_autofree char *name = g_strndup(word, flag_length(word));
    const char *value = word + strlen(name);
    append_plain(redactor, out, name);
    if (*value == '=')
        append_value(redactor, g_string_append_c(out, '='), name, value + 1);
    else if (g_str_equal(name, "-p"))
        append_hidden(redactor, out, name, value);
    else if (*value)
        append_value(redactor, out, name, value);
}

static bool is_flag_after(const char *before, const char *word)
{
    if (!flag_length(word))
        return false;
    /* A password may start with a dash, but hardly looks like --log-level. */
    bool is_usual = word[1] == '-' && strchr("=", word[strspn(word, G_CSET_a_2_z ".-")]);
    return is_usual || !takes_a_secret(before);
}

/* As a shell splits, so that a quoted value with spaces is one word. */
static gsize word_length(const char *word)
{
    const char *at = word;
    for (char quote = 0; *at && (quote || *at != ' '); at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
    }
    return (gsize)(at - word);
}

/* Reads words, and gives those that are hidden next to each other one token. */
typedef struct {
    const Redactor *redactor;
    GString *out;
    GString *word;
    GString *before;
    GString *hidden; /* Words that wait for their token. */
    const char *rest;
} Words;

static Words words_of(const Redactor *redactor, GString *out, const char *text)
{
    return (Words){redactor, out, g_string_new(NULL), g_string_new(NULL), g_string_new(NULL), text};
}

static bool next_word(Words *words)
{
    const char *start = words->rest + strspn(words->rest, " ");
    gsize length = word_length(start);
    g_string_assign(words->before, words->word->str);
    g_string_append_len(g_string_truncate(words->word, 0), start, (gssize)length);
    words->rest = start + length;
    return length > 0;
}

static void hide_word(Words *words, const char *word)
{
    g_string_append(g_string_append(words->hidden, words->hidden->len ? " " : ""), word);
}

/* Ends what was hidden, and returns the text to append the next word to. */
static GString *start_word(Words *words)
{
    append_hidden(words->redactor, words->out, "", words->hidden->str);
    g_string_truncate(words->hidden, 0);
    return g_string_append(words->out, words->out->len ? " " : "");
}

static void start_hiding(Words *words)
{
    if (!words->hidden->len)
        start_word(words);
}

static void finish_words(Words *words)
{
    append_hidden(words->redactor, words->out, "", words->hidden->str);
    g_string_free(words->word, TRUE);
    g_string_free(words->before, TRUE);
    g_string_free(words->hidden, TRUE);
}

/* A script may hold any document, so here a harmless value stays only after a flag. */
static void append_script(const Redactor *redactor, GString *out, const char *script)
{
    Words words = words_of(redactor, out, script);
    while (next_word(&words)) {
        const char *before = words.before->str, *word = words.word->str;
        if (word[1] && is_flag_after(before, word)) {
            append_flag(redactor, start_word(&words), word);
        } else if (is_bare_flag(before) && before[1] && text_is_harmless(before, word)) {
            append_value(redactor, start_word(&words), before, word);
        } else {
            start_hiding(&words);
            hide_word(&words, word);
        }
    }
    finish_words(&words);
}

void append_argument(const Redactor *redactor, GString *out, const char *before, const char *value)
{
    const char *flag = is_bare_flag(before) || takes_a_secret(before) ? before : "";
    if (is_flag_after(before, value))
        append_flag(redactor, out, value);
    else if (strstr(value, " -") && !takes_a_secret(before))
        append_script(redactor, out, value);
    else
        append_value(redactor, out, flag, value);
}

void append_program(const Redactor *redactor, GString *out, const char *before, const char *value)
{
    gsize length = strspn(value, NAME_CHARACTERS "/");
    if (!value[length] && length <= LONGEST_PROGRAM && *value != '-')
        append_plain(redactor, out, value);
    else
        append_argument(redactor, out, before, value);
}

/* The length of "NAME=" or "--flag=" at the start of `word`, or 0. */
static gsize assignment_length(const char *word)
{
    gsize name = *word == '-' ? flag_length(word) : strspn(word, NAME_CHARACTERS "/*");
    return name && word[name] == '=' && word[name + 1] && word[name + 1] != '=' ? name + 1 : 0;
}

static void add_assignment(Words *words, bool sets_images)
{
    const char *word = words->word->str;
    gsize length = assignment_length(word);
    g_autofree char *name = g_strndup(word, length - 1);
    bool is_public = *name == '-' ? text_among(name, public_flags) : sets_images;
    append_plain(words->redactor, start_word(words), name);
    g_string_append_c(words->out, '=');
    if (is_public || (*name == '-' && text_is_harmless(name, word + length)))
        append_plain(words->redactor, words->out, word + length);
    else
        hide_word(words, word + length);
}

/* kubectl records its arguments without their quotes, so a hidden value is taken to go on until the
 * next flag. */
static void add_recorded_word(Words *words, bool sets_images)
{
    const char *before = words->before->str, *word = words->word->str;
    bool is_value = is_bare_flag(before) && !text_among(before, public_flags);
    if (assignment_length(word) && (*word == '-' || (!words->hidden->len && !is_value))) {
        add_assignment(words, sets_images);
    } else if (is_flag_after(before, word)) {
        append_flag(words->redactor, start_word(words), word);
    } else if (words->hidden->len || (is_value && before[1] && !text_is_harmless(before, word))) {
        start_hiding(words);
        hide_word(words, word);
    } else {
        append_plain(words->redactor, start_word(words), word);
    }
}

static void append_recorded_command(const Redactor *redactor, GString *out, const char *command)
{
    bool sets_images = strstr(command, " set image ") != NULL;
    Words words = words_of(redactor, out, command);
    while (next_word(&words))
        add_recorded_word(&words, sets_images);
    finish_words(&words);
}

/* In a sentence, only the value of NAME=VALUE is hidden. */
static void append_sentence(const Redactor *redactor, GString *out, const char *sentence)
{
    for (const char *at = sentence; *at;) {
        gsize length = strcspn(at, " =");
        g_autofree char *name = g_strndup(at, length);
        append_plain(redactor, out, name);
        at += length;
        if (*at == '=') {
            g_autofree char *value = g_strndup(at + 1, word_length(at + 1));
            append_setting(redactor, g_string_append_c(out, '='), name, value);
            at += 1 + strlen(value);
        } else if (*at) {
            g_string_append_c(out, *at++);
        }
    }
}

static bool is_command(const char *text)
{
    for (const char *at = text; (at = strstr(at, " -")); at++)
        if (g_ascii_isalpha(at[2]) || (at[2] == '-' && g_ascii_isalpha(at[3])))
            return true;
    return g_str_has_prefix(text, "kubectl") || strstr(text, " set env ");
}

/* It is written to be read, so its words stay. A document in it, such as a patch, does not. */
void append_change_cause(const Redactor *redactor, GString *out, const char *value)
{
    g_autofree char *words = g_strndup(value, strcspn(value, "{"));
    const char *document = value + strlen(words);
    g_autoptr(GString) kept = g_string_new(NULL);
    if (is_command(words))
        append_recorded_command(redactor, kept, words);
    else
        append_sentence(redactor, kept, words);
    g_autofree char *hidden = text_hide_credentials(kept->str);
    g_string_append(out, hidden);
    if (g_str_has_suffix(words, " ") && !g_str_has_suffix(hidden, " "))
        g_string_append_c(out, ' ');
    append_hidden(redactor, out, "", document);
}
