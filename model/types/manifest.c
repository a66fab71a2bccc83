#include "model/types/manifest.h"

#include "util/each.h"
#include "util/intern.h"
#include "util/json_path.h"

/* Of a manager with more fields, only the top level is named. */
enum { MOST_NAMED_FIELDS = 4 };

static void flatten(FieldList *fields, GString *path, json_object *value);

static void flatten_list(FieldList *fields, GString *path, json_object *list)
{
    gsize length = path->len;
    EACH_ITEM (item, list) {
        const char *name = lookup_text(item, lookup(item, "host") ? "host" : "name");
        if (name)
            g_string_append_printf(path, "[%s]", name);
        else
            g_string_append_printf(path, "[%zu]", item_index);
        flatten(fields, path, item);
        g_string_truncate(path, length);
    }
}

static void flatten(FieldList *fields, GString *path, json_object *value)
{
    const int flags = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;
    gsize length = path->len;
    if (lookup_map(lookup_item(value, 0), NULL))
        flatten_list(fields, path, value);
    else if (lookup_text(value, NULL))
        field_list_add(fields, path->str, lookup_text(value, NULL));
    else if (value && length && !lookup_first_member(value))
        field_list_add(fields, path->str, json_object_to_json_string_ext(value, flags));
    EACH_MEMBER (member, value) {
        g_string_append(g_string_append(path, length ? "." : ""), member_key(member));
        flatten(fields, path, member_value(member));
        g_string_truncate(path, length);
    }
}

/* Adds each distinct path of a fieldsV1 node, leaving out the keys of list items. */
static void add_leaves(GPtrArray *leaves, const char *path, json_object *node)
{
    if (*path && !lookup_first_member(node) &&
        !g_ptr_array_find_with_equal_func(leaves, path, g_str_equal, NULL))
        g_ptr_array_add(leaves, g_strdup(path));
    EACH_MEMBER (member, node) {
        const char *key = member_key(member);
        if (*key == '.' || leaves->len > MOST_NAMED_FIELDS)
            continue;
        g_autofree char *inner = g_str_has_prefix(key, "f:")
                                     ? g_strconcat(path, *path ? "." : "", key + 2, NULL)
                                     : g_strdup(path);
        add_leaves(leaves, inner, member_value(member));
    }
}

static char *owned_fields(json_object *spec)
{
    g_autoptr(GPtrArray) leaves = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) list = g_string_new(NULL);
    add_leaves(leaves, "", spec);
    bool few = leaves->len <= MOST_NAMED_FIELDS;
    EACH (const char, leaf, few ? leaves : NULL)
        text_list(list, ", ", "%s", leaf);
    EACH_MEMBER (member, few ? NULL : spec)
        if (g_str_has_prefix(member_key(member), "f:"))
            text_list(list, ", ", "%s", member_key(member) + 2);
    return list->len ? intern_new(list->str) : NULL;
}

static void writer_free(gpointer data)
{
    ManifestWriter *writer = data;
    intern_unref(writer->manager);
    intern_unref(writer->fields);
    g_free(writer);
}

static int by_time(gconstpointer one, gconstpointer other)
{
    Time a = (*(ManifestWriter *const *)one)->time, b = (*(ManifestWriter *const *)other)->time;
    return (a > b) - (a < b);
}

static GPtrArray *read_writers(json_object *redacted)
{
    GPtrArray *writers = g_ptr_array_new_with_free_func(writer_free);
    EACH_ITEM (entry, lookup(redacted, "metadata.managedFields")) {
        if (!lookup_text(entry, "manager") || lookup_is(entry, "subresource", "status"))
            continue;
        ManifestWriter writer = {lookup_interned(entry, "manager"), lookup_time(entry, "time"),
                                 owned_fields(lookup(entry, "fieldsV1.f:spec"))};
        g_ptr_array_add(writers, g_memdup2(&writer, sizeof writer));
    }
    g_ptr_array_sort(writers, by_time);
    return writers;
}

Manifest *manifest_read(json_object *redacted)
{
    FieldList *fields = field_list_new();
    g_autoptr(GString) path = g_string_new(NULL);
    flatten(fields, path, lookup(redacted, "spec"));
    field_list_add_map(fields, "annotations", lookup(redacted, "metadata.annotations"));
    Manifest manifest = {fields_new(fields), read_writers(redacted),
                         lookup_long(redacted, "metadata.generation")};
    return g_memdup2(&manifest, sizeof manifest);
}

void manifest_free(Manifest *manifest)
{
    fields_unref(manifest->fields);
    g_ptr_array_unref(manifest->writers);
    g_free(manifest);
}

bool manifest_equal(const Manifest *one, const Manifest *other)
{
    g_autoptr(GPtrArray) changes = one && other ? fields_diff(one->fields, other->fields) : NULL;
    return !changes || !changes->len;
}
