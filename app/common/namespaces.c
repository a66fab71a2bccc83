#include "app/common/namespaces.h"

#include "app/common/error.h"
#include "util/text.h"

#include <string.h>

enum { LONGEST_NAMESPACE = 63 };

char **scope_parse(const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, ", \t", -1);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (char **word = words; *word; word++) {
        gsize length = strspn(*word, G_CSET_a_2_z G_CSET_DIGITS "-");
        if ((*word)[length] || length > LONGEST_NAMESPACE || **word == '-') {
            error_set(error, APP_ERROR_USAGE,
                      "\"%s\" cannot be a namespace: those have lower-case letters, digits and -",
                      *word);
            return NULL;
        }
        if (length && !g_ptr_array_find_with_equal_func(names, *word, g_str_equal, NULL))
            g_ptr_array_add(names, g_strdup(*word));
    }
    if (!names->len) {
        error_set(error, APP_ERROR_USAGE, "\"%s\" names no namespace", text);
        return NULL;
    }
    g_ptr_array_sort(names, text_compare);
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_steal(names, NULL);
}

char **scope_choose(bool all, const char *named, const Settings *settings, const KubeConfig *config)
{
    if (all)
        return NULL;
    if (named)
        return scope_parse(named, NULL);
    if (settings->all_namespaces || settings->namespaces)
        return g_strdupv(settings->namespaces);
    return g_strdupv((char *[]){(char *)kube_config_namespace(config), NULL});
}

bool scope_has(const char *const *scope, const char *namespace)
{
    return !scope || g_strv_contains(scope, namespace);
}

char *scope_describe(const char *const *scope)
{
    if (!scope)
        return g_strdup("any namespace");
    g_autofree char *list = g_strjoinv(", ", (char **)scope);
    return g_strdup_printf("namespace%s %s", scope[1] ? "s" : "", list);
}
