#include "kubeclient/path.h"

#include <string.h>

static void append_segment(GString *path, const char *segment)
{
    g_string_append_c(path, '/');
    /* A proxy would normalise ".", ".." and empty segments, even if escaped. A leading space
     * prevents that, and gives a name that no object has. */
    if (strcmp(segment, ".") == 0 || strcmp(segment, "..") == 0 || !*segment)
        g_string_append(path, "%20");
    g_string_append_uri_escaped(path, segment, NULL, FALSE);
}

char *kube_path(const char *prefix, const char *namespace, const char *plural, const char *name,
                const char *subresource)
{
    GString *path = g_string_new(prefix);
    if (namespace && *namespace) {
        g_string_append(path, "/namespaces");
        append_segment(path, namespace);
    }
    append_segment(path, plural);
    if (name)
        append_segment(path, name);
    if (name && subresource)
        append_segment(path, subresource);
    return g_string_free(path, FALSE);
}

void kube_path_add_query(char **path, const char *key, const char *value)
{
    if (!value || !*value)
        return;
    g_autofree char *old = *path;
    g_autofree char *escaped = g_uri_escape_string(value, NULL, FALSE);
    *path = g_strconcat(old, strchr(old, '?') ? "&" : "?", key, "=", escaped, NULL);
}
