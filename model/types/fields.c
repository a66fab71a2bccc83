#include "model/types/fields.h"

#include <stdlib.h>
#include <string.h>

#include "model/types/token.h"
#include "util/intern.h"
#include "util/json_path.h"

static void field_clear(gpointer data)
{
    Field *field = data;
    intern_unref(field->path);
    intern_unref(field->value);
}

Fields *fields_new(void)
{
    Fields *fields = g_array_new(FALSE, FALSE, sizeof(Field));
    g_array_set_clear_func(fields, field_clear);
    return fields;
}

void fields_add(Fields *fields, const char *path, const char *value)
{
    Field field = {intern_new(path), intern_new(value)};
    g_array_append_val(fields, field);
}

void fields_add_map(Fields *fields, const char *group, json_object *map)
{
    EACH_MEMBER (member, map) {
        g_autofree char *path = g_strconcat(group, "[", member_key(member), "]", NULL);
        const char *value = lookup_text(member_value(member), NULL);
        fields_add(fields, path, value ? value : "");
    }
}

static int by_path(gconstpointer one, gconstpointer other)
{
    return strcmp(((const Field *)one)->path, ((const Field *)other)->path);
}

void fields_sort(Fields *fields)
{
    g_array_sort(fields, by_path);
}

const char *fields_get(const Fields *fields, const char *path)
{
    if (!fields || !fields->len)
        return NULL;
    Field wanted = {.path = (char *)path};
    const Field *found = bsearch(&wanted, fields->data, fields->len, sizeof wanted, by_path);
    return found ? found->value : NULL;
}

const char *fields_get_key(const Fields *fields, const char *group, const char *key)
{
    g_autofree char *path = g_strconcat(group, "[", key, "]", NULL);
    return fields_get(fields, path);
}

char *field_key(const char *path, const char *group)
{
    gsize length = strlen(group);
    if (strncmp(path, group, length) != 0 || path[length] != '[')
        return NULL;
    const char *key = path + length + 1, *end = strchr(key, ']');
    return end && !end[1] ? g_strndup(key, (gsize)(end - key)) : NULL;
}

char *field_annotation(const char *path)
{
    bool on_workload = g_str_has_prefix(path, FIELD_WORKLOAD);
    return field_key(path, on_workload ? FIELD_ANNOTATIONS : "annotations");
}

char *field_variable(const char *path)
{
    static const char opening[] = "].env[";
    const char *name = strstr(path, opening);
    if (!name)
        return NULL;
    name += strlen(opening);
    return g_strndup(name, strcspn(name, "]"));
}

bool field_is_bookkeeping(const char *path)
{
    static const char *const prefixes[] = {
        FIELD_ANNOTATIONS "[deployment.kubernetes.io/", FIELD_ANNOTATIONS "[rollout.argoproj.io/",
        FIELD_ANNOTATIONS "[deprecated.daemonset.", FIELD_ANNOTATIONS "[" NOTE_REVISION "]",
        FIELD_ANNOTATIONS "[" NOTE_PAUSED_AT "]"};
    for (guint i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(path, prefixes[i]))
            return true;
    return false;
}

GPtrArray *fields_diff(const Fields *before, const Fields *after)
{
    GPtrArray *changes = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0, j = 0;;) {
        const Field *old = fields_at(before, i), *new = fields_at(after, j);
        if (!old && !new)
            return changes;
        int order = !new ? -1 : !old ? 1 : old->path == new->path ? 0 : by_path(old, new);
        Change change = {order <= 0 ? old->path : new->path, order <= 0 ? old->value : NULL,
                         order >= 0 ? new->value : NULL};
        i += order <= 0;
        j += order >= 0;
        if (tokens_differ(change.before, change.after))
            g_ptr_array_add(changes, g_memdup2(&change, sizeof change));
    }
}
