#include "kubeclient/json/scan.h"

#include "kubeclient/error.h"

#include <string.h>

typedef struct {
    const char *at;
    const char *end;
    int depth;
} Reader;

enum { PLAIN, QUOTE, OPEN, CLOSE };
static const unsigned char ROLES[256] = {
    ['"'] = QUOTE, ['{'] = OPEN, ['['] = OPEN, ['}'] = CLOSE, [']'] = CLOSE};

/* Returns a string's closing quote, or NULL. The backward search for backslashes cannot leave the
 * buffer, since the opening quote lies before `at`. */
static inline const char *find_quote(const char *at, const char *end)
{
    while ((at = memchr(at, '"', (size_t)(end - at)))) {
        const char *backslashes = at;
        while (backslashes[-1] == '\\')
            backslashes--;
        if ((at - backslashes) % 2 == 0)
            return at;
        at++;
    }
    return NULL;
}

static KubeScan skip_scalar(KubeSkip *skip, const char *text, size_t length)
{
    for (; skip->offset < length; skip->offset++) {
        char byte = text[skip->offset];
        if (!g_ascii_isalnum(byte) && byte != '-' && byte != '+' && byte != '.')
            return skip->offset ? KUBE_SCAN_DONE : KUBE_SCAN_MALFORMED;
    }
    return KUBE_SCAN_INCOMPLETE;
}

static KubeScan skip_within(KubeSkip *skip, const char *text, size_t length, int max_depth)
{
    if (length == 0)
        return KUBE_SCAN_INCOMPLETE;
    if (ROLES[(unsigned char)*text] != QUOTE && ROLES[(unsigned char)*text] != OPEN)
        return skip_scalar(skip, text, length);

    const char *end = text + length;
    int depth = skip->depth;
    bool in_string = skip->in_string;
    for (const char *at = text + skip->offset; at < end; at++) {
        int role = in_string ? QUOTE : ROLES[(unsigned char)*at];
        if (role == PLAIN)
            continue;
        if (role == QUOTE) {
            at = find_quote(in_string ? at : at + 1, end);
            in_string = !at;
            if (in_string)
                break;
        } else if (role == CLOSE) {
            depth--;
        } else if (++depth > max_depth) {
            return KUBE_SCAN_TOO_DEEP;
        }
        if (depth == 0) {
            skip->offset = (size_t)(at + 1 - text);
            return KUBE_SCAN_DONE;
        }
    }
    *skip = (KubeSkip){.offset = length, .depth = depth, .in_string = in_string};
    return KUBE_SCAN_INCOMPLETE;
}

KubeScan kube_scan_skip(KubeSkip *skip, const char *text, size_t length)
{
    KubeScan result = skip_within(skip, text, MIN(length, KUBE_MAX_OBJECT_BYTES), KUBE_MAX_NESTING);
    bool over = result == KUBE_SCAN_INCOMPLETE && length > KUBE_MAX_OBJECT_BYTES;
    return over ? KUBE_SCAN_TOO_LARGE : result;
}

static KubeScan skip_value(Reader *reader)
{
    KubeSkip skip = {0};
    KubeScan result = skip_within(&skip, reader->at, (size_t)(reader->end - reader->at),
                                  KUBE_MAX_NESTING - reader->depth);
    reader->at += skip.offset;
    return result;
}

/* Moves to the next token; false if the text ends first. */
static inline bool advance(Reader *reader)
{
    while (reader->at < reader->end && g_ascii_isspace(*reader->at))
        reader->at++;
    return reader->at < reader->end;
}

static KubeScan expect(Reader *reader, char token)
{
    if (!advance(reader))
        return KUBE_SCAN_INCOMPLETE;
    if (*reader->at++ != token)
        return KUBE_SCAN_MALFORMED;
    return advance(reader) ? KUBE_SCAN_DONE : KUBE_SCAN_INCOMPLETE;
}

/* Parses a scalar with json-c, whose parser is slow. Only rare values come here, such as escaped
 * strings and fractions. */
static KubeScan parse_unusual(const char *text, size_t length, json_object **value)
{
    g_autofree char *copy = g_strndup(text, length);
    json_tokener *tokener = json_tokener_new_ex(2);
    *value = json_tokener_parse_ex(tokener, copy, -1);
    json_tokener_free(tokener);
    return *value ? KUBE_SCAN_DONE : KUBE_SCAN_MALFORMED;
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return length == strlen(word) && memcmp(text, word, length) == 0;
}

static bool is_small_integer(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (!g_ascii_isdigit(text[i]))
            return false;
    return length < sizeof "999999999999999999";
}

static KubeScan read_scalar(Reader *reader, json_object **value)
{
    const char *text = reader->at;
    KubeScan result = skip_value(reader);
    size_t length = (size_t)(reader->at - text);
    if (result != KUBE_SCAN_DONE)
        return result;
    if (*text == '"' && !memchr(text, '\\', length))
        *value = json_object_new_string_len(text + 1, (int)length - 2);
    else if (is_word(text, length, "true") || is_word(text, length, "false"))
        *value = json_object_new_boolean(*text == 't');
    else if (is_small_integer(text, length))
        *value = json_object_new_int64(g_ascii_strtoll(text, NULL, 10));
    else if (!is_word(text, length, "null"))
        return parse_unusual(text, length, value);
    return KUBE_SCAN_DONE;
}

/* Returns whether the projection keeps a member, and sets *inner to the projection for its
 * value. */
static bool keeps(const KubeProjection *projection, const char *name, size_t length,
                  const KubeProjection **inner)
{
    *inner = NULL;
    if (!projection)
        return true;
    for (const KubeProjection *member = projection->members; member; member = member->next) {
        if (member->name_length == length && memcmp(member->name, name, length) == 0) {
            *inner = member;
            return !member->dropped;
        }
    }
    return projection->keeps_others;
}

static void add_member(json_object *object, const char *name, size_t length, json_object *value)
{
    char small[128];
    g_autofree char *large = length < sizeof small ? NULL : g_malloc(length + 1);
    char *key = large ? large : small;
    memcpy(key, name, length);
    key[length] = '\0';
    json_object_object_add(object, key, value);
}

/* NOLINTBEGIN(misc-no-recursion): KUBE_MAX_NESTING bounds it. */
static KubeScan read_value(Reader *reader, const KubeProjection *projection, json_object **value);

static KubeScan read_named(Reader *reader, const KubeProjection *projection, const char *name,
                           size_t length, json_object *object)
{
    KubeScan result = expect(reader, ':');
    if (result != KUBE_SCAN_DONE)
        return result;
    const KubeProjection *inner = NULL;
    if (!keeps(projection, name, length, &inner))
        return skip_value(reader);
    json_object *value = NULL;
    result = read_value(reader, inner, &value);
    if (inner)
        json_object_object_add_ex(object, inner->name, value, JSON_C_OBJECT_KEY_IS_CONSTANT);
    else
        add_member(object, name, length, value);
    return result;
}

static KubeScan read_member(Reader *reader, const KubeProjection *projection, json_object *object)
{
    if (*reader->at != '"')
        return KUBE_SCAN_MALFORMED;
    const char *name = reader->at + 1;
    const char *quote = find_quote(name, reader->end);
    if (!quote)
        return KUBE_SCAN_INCOMPLETE;
    size_t length = (size_t)(quote - name);
    reader->at = quote + 1;
    if (!memchr(name, '\\', length))
        return read_named(reader, projection, name, length, object);

    json_object *unescaped = NULL;
    KubeScan result = parse_unusual(name - 1, length + 2, &unescaped);
    if (result == KUBE_SCAN_DONE) {
        name = json_object_get_string(unescaped);
        result = read_named(reader, projection, name, strlen(name), object);
    }
    json_object_put(unescaped);
    return result;
}

static KubeScan read_item(Reader *reader, const KubeProjection *projection, json_object *array)
{
    json_object *item = NULL;
    KubeScan result = read_value(reader, projection, &item);
    json_object_array_add(array, item);
    return result;
}

/* Sets *value even on failure, so that the caller can release what was built. */
static KubeScan read_value(Reader *reader, const KubeProjection *projection, json_object **value)
{
    if (ROLES[(unsigned char)*reader->at] != OPEN)
        return read_scalar(reader, value);
    if (++reader->depth > KUBE_MAX_NESTING)
        return KUBE_SCAN_TOO_DEEP;

    bool is_object = *reader->at++ == '{';
    *value = is_object ? json_object_new_object() : json_object_new_array_ext(4);
    for (bool first = true; advance(reader); first = false) {
        if (*reader->at == (is_object ? '}' : ']')) {
            reader->at++;
            reader->depth--;
            return KUBE_SCAN_DONE;
        }
        KubeScan result = first ? KUBE_SCAN_DONE : expect(reader, ',');
        if (result == KUBE_SCAN_DONE)
            result = (is_object ? read_member : read_item)(reader, projection, *value);
        if (result != KUBE_SCAN_DONE)
            return result;
    }
    return KUBE_SCAN_INCOMPLETE;
}
/* NOLINTEND(misc-no-recursion) */

KubeScan kube_scan_read(const KubeProjection *projection, const char *text, size_t length,
                        size_t *used, json_object **value)
{
    Reader reader = {.at = text, .end = text + MIN(length, KUBE_MAX_OBJECT_BYTES)};
    *value = NULL;
    KubeScan result =
        advance(&reader) ? read_value(&reader, projection, value) : KUBE_SCAN_INCOMPLETE;
    *used = (size_t)(reader.at - text);
    if (result != KUBE_SCAN_DONE) {
        json_object_put(*value);
        *value = NULL;
    }
    bool over = result == KUBE_SCAN_INCOMPLETE && length > KUBE_MAX_OBJECT_BYTES;
    return over ? KUBE_SCAN_TOO_LARGE : result;
}

void kube_scan_set_error(KubeScan result, GError **error)
{
    if (result == KUBE_SCAN_TOO_LARGE)
        g_set_error(
            error, KUBE_ERROR, KUBE_ERROR_LIMIT,
            "the server sent an object over the limit of %zu MiB; leave it out with -n or -l",
            KUBE_MAX_OBJECT_BYTES >> 20);
    else if (result == KUBE_SCAN_TOO_DEEP)
        g_set_error(error, KUBE_ERROR, KUBE_ERROR_LIMIT,
                    "the server sent an object nested past the limit of %d levels; leave it out "
                    "with -n or -l",
                    KUBE_MAX_NESTING);
    else if (result == KUBE_SCAN_INCOMPLETE)
        g_set_error(error, KUBE_ERROR, KUBE_ERROR_SERVER, "the server's reply was cut short");
    else
        g_set_error(error, KUBE_ERROR, KUBE_ERROR_SERVER,
                    "the reply is not the JSON that a Kubernetes API server sends; check the "
                    "server's address, and any proxy or login page in between");
}
