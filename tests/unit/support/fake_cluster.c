#include "tests/unit/support/fake_cluster.h"

#include <string.h>

#define STEP "\n" /* Between the steps of a fieldsV1 path. */

static void json_free(gpointer object)
{
    json_object_put(object);
}

static void happening_free(gpointer data)
{
    json_object_put(((Happening *)data)->object);
    g_free(data);
}

static GHashTable *table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

World *world_new(void)
{
    World *world = g_new0(World, 1);
    world->now = FIXTURE_START;
    world->log = g_ptr_array_new_with_free_func(happening_free);
    world->objects = table_new(json_free);
    world->owners = table_new((GDestroyNotify)g_hash_table_unref);
    world->times = table_new(g_free);
    return world;
}

void world_free(World *world)
{
    g_ptr_array_unref(world->log);
    g_hash_table_unref(world->objects);
    g_hash_table_unref(world->owners);
    g_hash_table_unref(world->times);
    g_free(world);
}

void world_wait(World *world, gint64 seconds)
{
    world->now += seconds;
}

void world_open(World *world)
{
    world_wait(world, (gint64)5 * MINUTE);
    world->opening = world->log->len;
    world->opened = world->now;
    world_wait(world, 10);
}

json_object *world_get(const World *world, const Resource *resource, const char *name)
{
    g_autofree char *key = g_strconcat(resource->plural, "/", name, NULL);
    return g_hash_table_lookup(world->objects, key);
}

static void merge(json_object *target, json_object *patch)
{
    EACH_MEMBER (member, patch) {
        const char *key = member_key(member);
        json_object *value = member_value(member);
        if (!value) {
            json_object_object_del(target, key);
        } else if (!lookup_map(value, NULL)) {
            json_object_object_add(target, key, json_object_get(value));
        } else {
            if (!lookup_map(json_object_object_get(target, key), NULL))
                json_object_object_add(target, key, json_object_new_object());
            merge(json_object_object_get(target, key), value);
        }
    }
}

static void flatten(GHashTable *leaves, const char *path, json_object *value)
{
    if (lookup_text(lookup_item(value, 0), "name")) {
        EACH_ITEM (item, value) {
            g_autofree char *inner =
                g_strdup_printf("%s" STEP "k:{\"name\":\"%s\"}", path, lookup_text(item, "name"));
            flatten(leaves, inner, item);
        }
    } else if (!lookup_map(value, NULL)) {
        g_hash_table_insert(leaves, g_strdup(path), g_strdup(json_object_to_json_string(value)));
    }
    EACH_MEMBER (member, value) {
        g_autofree char *inner =
            g_strconcat(path, *path ? STEP : "", "f:", member_key(member), NULL);
        if (!g_str_equal(member_key(member), "managedFields"))
            flatten(leaves, inner, member_value(member));
    }
}

/* An update takes the fields that it sets, and one that only removes leaves no trace. */
static bool take_fields(GHashTable *owners, json_object *before, json_object *after,
                        const char *manager)
{
    g_autoptr(GHashTable) old = table_new(g_free);
    g_autoptr(GHashTable) new = table_new(g_free);
    flatten(old, "", before);
    flatten(new, "", after);
    bool took = false;
    GHashTableIter iterator;
    gpointer path, value;
    for (g_hash_table_iter_init(&iterator, new);
         g_hash_table_iter_next(&iterator, &path, &value);) {
        if (g_strcmp0(g_hash_table_lookup(old, path), value)) {
            if (*manager)
                g_hash_table_insert(owners, g_strdup(path), g_strdup(manager));
            else
                g_hash_table_remove(owners, path);
            took = true;
        }
    }
    for (g_hash_table_iter_init(&iterator, old); g_hash_table_iter_next(&iterator, &path, NULL);)
        if (!g_hash_table_contains(new, path))
            g_hash_table_remove(owners, path);
    return took;
}

static json_object *entry_for(const World *world, json_object *entries, const char *key,
                              const char *manager)
{
    json_object *entry = json_object_object_get(entries, manager);
    if (entry)
        return entry;
    g_auto(GStrv) parts = g_strsplit(manager, "/", 2);
    g_autofree char *time_key = g_strconcat(key, " ", manager, NULL);
    entry =
        fixture_json("{'manager':'%s','subresource':'%s','time':'%s','fieldsV1':{}}", parts[0],
                     parts[1] ? parts[1] : "", (char *)g_hash_table_lookup(world->times, time_key));
    if (!g_strcmp0(parts[1], "scale"))
        json_object_object_del(entry, "time");
    json_object_object_add(entries, manager, entry);
    return entry;
}

static json_object *managed_fields(const World *world, const char *key)
{
    g_autoptr(json_object) entries = json_object_new_object();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, g_hash_table_lookup(world->owners, key));
    for (gpointer path, manager; g_hash_table_iter_next(&iterator, &path, &manager);) {
        json_object *node = lookup(entry_for(world, entries, key, manager), "fieldsV1");
        g_auto(GStrv) steps = g_strsplit(path, STEP, -1);
        for (char **step = steps; *step; node = json_object_object_get(node, *step++))
            if (!json_object_object_get(node, *step))
                json_object_object_add(node, *step, json_object_new_object());
    }
    json_object *list = json_object_new_array();
    EACH_MEMBER (entry, entries)
        json_object_array_add(list, json_object_get(member_value(entry)));
    return list;
}

static void publish(World *world, const Resource *resource, ObservationType type,
                    json_object *object)
{
    Happening happening = {resource, type, world->now, json_object_get(object)};
    g_ptr_array_add(world->log, g_memdup2(&happening, sizeof happening));
}

static void bump(World *world, json_object *before, json_object *after)
{
    bool same_spec = json_object_equal(lookup(before, "spec"), lookup(after, "spec"));
    g_autoptr(json_object) versions =
        fixture_json("{'metadata':{'resourceVersion':'%d','generation':%d}}", ++world->serial,
                     lookup_int(before, "metadata.generation") + !same_spec);
    merge(after, versions);
}

void world_patch(World *world, const Resource *resource, const char *name, const char *manager,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(json_object) patch = fixture_json("%s", text);
    char *key = g_strconcat(resource->plural, "/", name, NULL);

    g_autoptr(json_object) before = json_object_get(world_get(world, resource, name));
    if (!before) {
        before = fixture_json(
            "{'metadata':{'namespace':'shop','name':'%s','uid':'%s-%d','creationTimestamp':'%s'}}",
            name, name, ++world->serial, fixture_time(world->now).text);
        g_hash_table_insert(world->owners, g_strdup(key), table_new(g_free));
    }
    json_object *after = NULL;
    json_object_deep_copy(before, &after, NULL);
    merge(after, patch);
    if (take_fields(g_hash_table_lookup(world->owners, key), before, after, manager))
        g_hash_table_insert(world->times, g_strconcat(key, " ", manager, NULL),
                            g_strdup(fixture_time(world->now).text));
    if (!json_object_equal(before, after)) {
        bump(world, before, after);
        json_object_object_add(lookup(after, "metadata"), "managedFields",
                               managed_fields(world, key));
        publish(world, resource, OBSERVED_CHANGE, after);
    }
    g_hash_table_insert(world->objects, key, after);
}

void world_delete(World *world, const Resource *resource, const char *name)
{
    g_autofree char *key = g_strconcat(resource->plural, "/", name, NULL);
    publish(world, resource, OBSERVED_DELETION, world_get(world, resource, name));
    g_hash_table_remove(world->objects, key);
}

void world_event(World *world, const Resource *resource, const char *name, const char *reason,
                 const char *message)
{
    g_autofree char *event = g_strdup_printf("%s.%u", name, g_str_hash(message));
    json_object *known = world_get(world, &resource_events, event);
    TextSpan now = fixture_time(world->now);
    g_autoptr(json_object) quoted = json_object_new_string(message);
    world_patch(world, &resource_events, event, "recorder",
                "{'involvedObject':{'uid':'%s'},'type':'%s','reason':'%s','message':%s,'count':%d,"
                "'firstTimestamp':'%s','lastTimestamp':'%s'}",
                lookup_text(world_get(world, resource, name), "metadata.uid"),
                resource == &resource_pods ? "Warning" : "Normal", reason,
                json_object_to_json_string(quoted), lookup_int(known, "count") + 1,
                known ? lookup_text(known, "firstTimestamp") : now.text, now.text);
}
