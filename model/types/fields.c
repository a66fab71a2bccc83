#include "model/types/fields.h"

#include <stdlib.h>
#include <string.h>

#include "model/types/token.h"
#include "util/intern.h"
#include "util/json_path.h"

FieldList *field_list_new(void)
{
    enum { USUAL_LENGTH = 64 };
    return g_array_sized_new(FALSE, FALSE, sizeof(Field), USUAL_LENGTH);
}

void field_list_add(FieldList *list, const char *path, const char *value)
{
    Field field = {intern_new(path), intern_new(value)};
    g_array_append_val(list, field);
}

void field_list_add_member(FieldList *list, const char *group, const struct lh_entry *member)
{
    g_autofree char *path = g_strconcat(group, "[", member_key(member), "]", NULL);
    const char *value = lookup_text(member_value(member), NULL);
    field_list_add(list, path, value ? value : "");
}

void field_list_add_map(FieldList *list, const char *group, json_object *map)
{
    EACH_MEMBER (member, map)
        field_list_add_member(list, group, member);
}

static int by_path(gconstpointer one, gconstpointer other)
{
    return strcmp(((const Field *)one)->path, ((const Field *)other)->path);
}

Fields *fields_new(FieldList *list)
{
    g_array_sort(list, by_path);
    Fields *fields = g_malloc(sizeof *fields + list->len * sizeof(Field));
    *fields = (Fields){.references = 1, .len = list->len};
    memcpy(fields->sorted, list->data, list->len * sizeof(Field));
    g_array_unref(list);
    return fields;
}

Fields *fields_ref(const Fields *fields)
{
    Fields *shared = (Fields *)fields;
    shared->references++;
    return shared;
}

void fields_unref(Fields *fields)
{
    if (!fields || --fields->references)
        return;
    EACH_FIELD (field, fields) {
        intern_unref(field->path);
        intern_unref(field->value);
    }
    g_free(fields);
}

const char *fields_get(const Fields *fields, const char *path)
{
    if (!fields)
        return NULL;
    Field wanted = {.path = (char *)path};
    const Field *found = bsearch(&wanted, fields->sorted, fields->len, sizeof wanted, by_path);
    return found ? found->value : NULL;
}

const char *fields_get_key(const Fields *fields, const char *group, const char *key)
{
    g_autofree char *path = g_strconcat(group, "[", key, "]", NULL);
    return fields_get(fields, path);
}

FieldRange fields_with_prefix(const Fields *fields, const char *prefix)
{
    if (!fields)
        return (FieldRange){0};
    gsize length = strlen(prefix);
    guint first = 0;
    for (guint end = fields->len; first < end;) {
        guint middle = first + (end - first) / 2;
        if (strcmp(fields->sorted[middle].path, prefix) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    guint end = first;
    while (end < fields->len && strncmp(fields->sorted[end].path, prefix, length) == 0)
        end++;
    return (FieldRange){fields->sorted + first, fields->sorted + end};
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
