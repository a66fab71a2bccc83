/* The part of text.h that hides credentials in free text, by what stands before them. Each pass
 * reads a character a bounded number of times. */
#include "util/text.h"

#include <string.h>

#include "model/redact/mask.h"

#define HIDDEN "[hidden]"

typedef struct {
    const char *text;
    const char *copied; /* `out` stands for the text up to here. */
    GString *out;       /* NULL until something is hidden. */
} Pass;

typedef struct {
    const char *start;
    const char *end;
} Span;

/* Where two rows match, the first wins. */
static const struct {
    const char *ending;
    Secrecy secrecy;
} key_endings[] = {
    {"password", SECRECY_CERTAIN},   {"passwd", SECRECY_CERTAIN},
    {"passphrase", SECRECY_CERTAIN}, {"passcode", SECRECY_CERTAIN},
    {"pwd", SECRECY_CERTAIN},        {"apikey", SECRECY_CERTAIN},
    {"accesskey", SECRECY_CERTAIN},  {"accountkey", SECRECY_CERTAIN},
    {"authkey", SECRECY_CERTAIN},    {"encryptionkey", SECRECY_CERTAIN},
    {"licensekey", SECRECY_CERTAIN}, {"masterkey", SECRECY_CERTAIN},
    {"privatekey", SECRECY_CERTAIN}, {"secretkey", SECRECY_CERTAIN},
    {"signingkey", SECRECY_CERTAIN}, {"clientsecret", SECRECY_CERTAIN},
    {"pass", SECRECY_LIKELY},        {"pw", SECRECY_LIKELY},
    {"token", SECRECY_LIKELY},       {"secret", SECRECY_LIKELY},
    {"credential", SECRECY_LIKELY},  {"credentials", SECRECY_LIKELY},
    {"cookie", SECRECY_LIKELY},      {"authorization", SECRECY_LIKELY},
    {"jwt", SECRECY_LIKELY},         {"signature", SECRECY_LIKELY},
    {"sessionid", SECRECY_LIKELY},   {"secretid", SECRECY_LIKELY},
    {"key", SECRECY_POSSIBLE},       {"auth", SECRECY_POSSIBLE},
    {"pin", SECRECY_POSSIBLE},       {"pincode", SECRECY_POSSIBLE},
    {"otp", SECRECY_POSSIBLE},       {"salt", SECRECY_POSSIBLE},
    {"sig", SECRECY_POSSIBLE},
};

/* How an error goes on after "cannot read the password: ". */
static const char *const error_words =
    "cannot context could denied empty EOF error expired failed Forbidden forbidden Invalid "
    "invalid is missing must no not open permission Required required secret secrets timeout "
    "unable Unauthorized unauthorized unexpected";

/* As in MySQL's "using password: YES". */
static const char *const switches = "true false YES NO null";

/* The first word of an Authorization header. */
static const char *const schemes = "Bearer bearer Basic basic Token token ApiKey Negotiate";

Secrecy text_key_secrecy(const char *key, gsize length)
{
    /* Its last letters alone, so that API_KEY_2, api-key and apiKey are one. */
    char letters[16], *end = letters + sizeof letters, *start = end;
    while (length && start > letters)
        if (g_ascii_isalpha(key[--length]))
            *--start = g_ascii_tolower(key[length]);

    for (guint i = 0; i < G_N_ELEMENTS(key_endings); i++) {
        gssize size = (gssize)strlen(key_endings[i].ending);
        if (size <= end - start && !memcmp(end - size, key_endings[i].ending, (gsize)size))
            return key_endings[i].secrecy;
    }
    return SECRECY_NONE;
}

static bool is_hidden(const char *value)
{
    return g_str_has_prefix(value, HIDDEN) || g_str_has_prefix(value, "[cut]") ||
           g_str_has_prefix(value, "[digest]") || g_str_has_prefix(value, TOKEN_LITERAL) ||
           g_str_has_prefix(value, TOKEN_DIGEST);
}

static void hide(Pass *pass, Span span)
{
    if (span.end <= span.start)
        return;
    if (!pass->out)
        pass->out = g_string_new(NULL);
    g_string_append_len(pass->out, pass->copied, span.start - pass->copied);
    g_string_append(pass->out, HIDDEN);
    pass->copied = span.end;
}

static void hide_unless_harmless(Pass *pass, Span name, Span value)
{
    g_autofree char *key = g_strndup(name.start, (gsize)(name.end - name.start));
    g_autofree char *text = g_strndup(value.start, (gsize)(value.end - value.start));
    if (!text_is_harmless(key, text))
        hide(pass, value);
}

static bool follows(const Pass *pass, const char *at, const char *words)
{
    gssize length = (gssize)strlen(words);
    return at - pass->text >= length && g_str_has_prefix(at - length, words);
}

static bool is_among(Span word, const char *words)
{
    char copy[16];
    gsize length = (gsize)(word.end - word.start);
    if (length >= sizeof copy)
        return false;
    memcpy(copy, word.start, length);
    copy[length] = '\0';
    return text_among(copy, words);
}

/* Up to one of `stops`, less the punctuation of the sentence around it. */
static Span word_at(const char *start, const char *stops)
{
    const char *end = start + strcspn(start, stops);
    while (end > start && strchr(".,:;)}\"'\\", end[-1]))
        end--;
    return (Span){start, end};
}

/* `part` is a word, or what follows "://" in one. */
static void hide_login(Pass *pass, Span part, bool in_url)
{
    const char *at_sign = NULL;
    for (const char *at = part.start; at < part.end; at++)
        at_sign = *at == '@' ? at : at_sign;
    if (!at_sign || g_str_has_prefix(at_sign, "@sha256:") || follows(pass, part.start, "User \""))
        return;
    const char *colon = memchr(part.start, ':', (gsize)(at_sign - part.start));
    const char *slash = memchr(part.start, '/', (gsize)(at_sign - part.start));
    /* A password may hold a slash, but host:8080/a@b has none. */
    bool has_password = colon && (!slash || slash > colon + 1 + strspn(colon + 1, G_CSET_DIGITS));
    if (in_url && (!slash || has_password))
        hide(pass, (Span){part.start, at_sign});
    else if (has_password)
        hide(pass, (Span){colon + 1, at_sign});
}

/* postgres://user:X@host and user:X@tcp(db) */
static void hide_logins(Pass *pass)
{
    if (!strchr(pass->text, '@'))
        return;
    const char *start = pass->text;
    bool in_url = false;
    for (const char *at = start;; at++) {
        bool scheme_ends = *at == ':' && at[1] == '/' && at[2] == '/';
        if (!scheme_ends && *at && *at != ' ' && *at != '"')
            continue;
        hide_login(pass, (Span){start, at}, in_url);
        if (!*at)
            return;
        in_url = scheme_ends;
        at += scheme_ends ? 2 : 0;
        start = at + 1;
    }
}

static void hide_parameters(Pass *pass, Span query)
{
    for (const char *at = query.start, *end; at < query.end; at = end + 1) {
        end = memchr(at, '&', (gsize)(query.end - at));
        end = end ? end : query.end;
        const char *equals = memchr(at, '=', (gsize)(end - at));
        bool named = equals && equals + 1 < end && equals[1] != '='; /* Else base64's padding. */
        const char *value = named ? equals + 1 : at;
        if (!is_hidden(value))
            hide_unless_harmless(pass, (Span){at, value}, (Span){value, end});
    }
}

/* Every value in a query, whatever its name. */
static void hide_queries(Pass *pass)
{
    for (const char *at = pass->text; (at = strchr(at, '?'));) {
        bool after_path = at > pass->text && (g_ascii_isalnum(at[-1]) || at[-1] == '/');
        at++;
        if (!after_path || !(g_ascii_isalnum(*at) || *at == '_'))
            continue;
        Span query = word_at(at, " \"");
        hide_parameters(pass, query);
        at = query.end;
    }
}

/* The length of the quotation mark at `at`, which within a quotation has a backslash; or 0. */
static gsize quote_length(const char *at)
{
    gsize escapes = *at == '\\';
    return at[escapes] == '"' || at[escapes] == '\'' ? escapes + 1 : 0;
}

static Span value_at(const char *at)
{
    gsize quote = quote_length(at);
    if (!quote)
        return word_at(at, " ");
    const char *end = at + quote;
    while (*end && strncmp(end, at, quote) != 0)
        end += *end == '\\' && end[1] ? 2 : 1;
    return (Span){at + quote, end};
}

/* Letters of which only the first may be a capital, and then more of a sentence. */
static bool is_prose(const char *at)
{
    if (!g_ascii_isalpha(*at))
        return false;
    const char *end = at + 1 + strspn(at + 1, G_CSET_a_2_z);
    return *end == ' ' || (*end && strchr(":,", *end) && end[1] == ' ');
}

static bool is_error_word(const char *at)
{
    const char *end = at + strspn(at, G_CSET_a_2_z G_CSET_A_2_Z);
    return is_among((Span){at, end}, error_words) && strchr(" :,.)", *end);
}

static const char *past_scheme(const char *value)
{
    const char *end = value + strspn(value, G_CSET_a_2_z G_CSET_A_2_Z);
    return *end == ' ' && is_among((Span){value, end}, schemes) ? end + 1 : value;
}

/* Errors put a colon after any noun, and images and addresses one before a tag or a port. */
static const char *value_after_colon(const Pass *pass, Span key, const char *colon, Secrecy secrecy)
{
    const char *value = colon + 1 + strspn(colon + 1, " ");
    if (colon > key.end && quote_length(value))
        return value;
    if (secrecy == SECRECY_POSSIBLE)
        return NULL;
    if (value == colon + 1) {
        bool is_name = follows(pass, key.start, "/") || follows(pass, key.start, ":") ||
                       follows(pass, key.start, "image \"") || *value == '/' ||
                       (secrecy == SECRECY_LIKELY && g_ascii_isdigit(value[*value == 'v']));
        return is_name && colon == key.end ? NULL : value;
    }
    bool is_noun = secrecy == SECRECY_LIKELY && !memchr(key.start, '_', (gsize)(colon - key.start));
    bool has_scheme = past_scheme(value) > value && g_ascii_isupper(*value);
    bool goes_on = is_error_word(value) || (is_noun && is_prose(value) && !has_scheme);
    return goes_on || is_among(key, "Secret") ? NULL : value;
}

/* Where the secret value of `key` starts, or NULL if it has none. */
static const char *value_after(const Pass *pass, Span key)
{
    const char *sign = key.end + quote_length(key.end);
    sign += sign[0] == ' ' && sign[1] == '=';
    bool is_flag = *key.start == '-' && *sign == ' ' && sign[1] != '-';
    if (*sign != '=' && *sign != ':' && !is_flag)
        return NULL;
    Secrecy secrecy = text_key_secrecy(key.start, (gsize)(key.end - key.start));
    if (secrecy && *sign == ':')
        return value_after_colon(pass, key, sign, secrecy);
    if (secrecy < SECRECY_LIKELY)
        return NULL;
    sign += sign[1] == '>';
    return sign + 1 + (sign > key.end && sign[1] == ' ');
}

/* "Bearer X" and "bearer token X", but not "the bearer token has expired". */
static const char *value_after_scheme(Span word)
{
    if (*word.end != ' ' || g_ascii_tolower(*word.start) != 'b' ||
        !is_among(word, "Bearer bearer BEARER Basic"))
        return NULL;
    const char *value = word.end + 1;
    bool is_header = is_among(word, "Bearer BEARER");
    if (g_str_has_prefix(value, "token")) {
        if (value[strlen("token")] != ' ')
            return NULL;
        value += strlen("token ");
        is_header = false;
    }
    bool goes_on = is_error_word(value) || g_str_has_prefix(value, "realm=") ||
                   g_str_has_prefix(value, "auth") || (!is_header && is_prose(value));
    return goes_on ? NULL : value;
}

static bool is_in_key(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
}

/* Returns where to read on. */
static const char *hide_value_of(Pass *pass, Span key)
{
    if (g_str_has_prefix(key.start, "eyJ") &&
        memchr(key.start, '.', (gsize)(key.end - key.start))) {
        hide(pass, key); /* It is a JSON Web Token itself. */
        return key.end;
    }
    const char *start = value_after_scheme(key);
    if (!start && (start = value_after(pass, key)))
        start = past_scheme(start);
    if (!start || is_hidden(start + quote_length(start)))
        return key.end;
    Span value = value_at(start);
    if (!is_among(value, switches))
        hide(pass, value);
    return value.end;
}

/* password=X, "token":"X", api_key: X, --password X, Bearer X */
static void hide_values(Pass *pass)
{
    for (const char *at = pass->text; *at;) {
        Span key = {at, at};
        while (is_in_key(*key.end))
            key.end++;
        at = key.end > at ? hide_value_of(pass, key) : at + 1;
    }
}

char *text_hide_credentials(const char *text)
{
    static void (*const passes[])(Pass * pass) = {hide_logins, hide_queries, hide_values};
    char *result = g_strdup(text);
    for (guint i = 0; i < G_N_ELEMENTS(passes); i++) {
        Pass pass = {result, result};
        passes[i](&pass);
        if (!pass.out)
            continue;
        g_string_append(pass.out, pass.copied);
        g_free(result);
        result = g_string_free(pass.out, FALSE);
    }
    return result;
}
