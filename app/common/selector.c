#include "app/common/selector.h"

#include "app/common/error.h"
#include "util/each.h"

#define KEY "([A-Za-z0-9][\\w./-]*)"
#define VALUE "[\\w.-]*"

/* One requirement and the comma after it. */
#define REQUIREMENT                                                                                \
    "\\G\\s*(?|(!)\\s*" KEY "|()" KEY "(?|\\s*(==?|!=)\\s*(" VALUE ")|\\s*([<>])\\s*(-?\\d+)"      \
    "|\\s+(in|notin)\\s*\\((\\s*" VALUE "(?:\\s*,\\s*" VALUE ")*+\\s*)\\))?)\\s*(?:,(?!$)|$)"

enum { GROUP_NOT = 1, GROUP_KEY, GROUP_OPERATOR, GROUP_VALUES };

typedef enum { TEST_EXISTS, TEST_AMONG, TEST_LESS, TEST_GREATER } Test;

typedef struct {
    char *key;
    Test test;
    bool negated;
    char **values;
} Requirement;

struct Selector {
    GPtrArray *requirements;
};

static void requirement_free(gpointer data)
{
    Requirement *requirement = data;
    g_free(requirement->key);
    g_strfreev(requirement->values);
    g_free(requirement);
}

static char *fetch(const GMatchInfo *match, int group)
{
    char *text = g_match_info_fetch(match, group);
    return text ? text : g_strdup("");
}

static Requirement *requirement_new(const GMatchInfo *match, const Redactor *redactor)
{
    g_autofree char *bang = fetch(match, GROUP_NOT);
    g_autofree char *sign = fetch(match, GROUP_OPERATOR);
    g_autofree char *values = fetch(match, GROUP_VALUES);
    g_autofree char *padded = g_strconcat(values, " ", NULL); /* "" is one value, not none. */

    Requirement *requirement = g_new0(Requirement, 1);
    requirement->key = fetch(match, GROUP_KEY);
    requirement->negated = *bang || *sign == '!' || g_str_equal(sign, "notin");
    if (*sign)
        requirement->test = *sign == '<' ? TEST_LESS : *sign == '>' ? TEST_GREATER : TEST_AMONG;
    requirement->values = g_strsplit(padded, ",", -1);
    for (char **value = requirement->values; *value; value++) {
        g_autofree char *raw = g_strstrip(*value);
        *value = redact_label(redactor, requirement->key, raw);
    }
    return requirement;
}

Selector *selector_new(const char *text, const Redactor *redactor, GError **error)
{
    g_autoptr(Selector) selector = g_new(Selector, 1);
    selector->requirements = g_ptr_array_new_with_free_func(requirement_free);
    if (!text)
        return g_steal_pointer(&selector);

    g_autoptr(GRegex) regex = g_regex_new(REQUIREMENT, G_REGEX_RAW, 0, NULL);
    for (int at = 0; text[at];) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match_full(regex, text, -1, at, 0, &match, NULL)) {
            error_set(error, APP_ERROR_USAGE,
                      "-l cannot read \"%s\": write key=value, key!=value, key in (a,b), key or "
                      "!key, with commas between them",
                      text + at);
            return NULL;
        }
        g_ptr_array_add(selector->requirements, requirement_new(match, redactor));
        g_match_info_fetch_pos(match, 0, NULL, &at);
    }
    return g_steal_pointer(&selector);
}

void selector_free(Selector *selector)
{
    g_ptr_array_unref(selector->requirements);
    g_free(selector);
}

static bool passes(const Requirement *requirement, const char *value)
{
    if (requirement->test == TEST_EXISTS)
        return true;
    if (requirement->test == TEST_AMONG)
        return g_strv_contains((const char *const *)requirement->values, value);

    gint64 number;
    gint64 bound = g_ascii_strtoll(requirement->values[0], NULL, 10);
    return g_ascii_string_to_signed(value, 10, G_MININT64, G_MAXINT64, &number, NULL) &&
           (requirement->test == TEST_LESS ? number < bound : number > bound);
}

bool selector_is_empty(const Selector *selector)
{
    return !selector->requirements->len;
}

bool selector_matches(const Selector *selector, const Fields *labels)
{
    EACH (const Requirement, requirement, selector->requirements) {
        const char *value = fields_get_key(labels, "labels", requirement->key);
        if ((value && passes(requirement, value)) == requirement->negated)
            return false;
    }
    return true;
}

bool selector_is_masked(const Selector *selector)
{
    EACH (const Requirement, requirement, selector->requirements)
        for (char **value = requirement->values; *value; value++)
            if (token_find(*value))
                return true;
    return false;
}
