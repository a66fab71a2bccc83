#include "app/recording/token_map.h"

#include "app/recording/snapshot_index.h"
#include "model/redact/mask.h"

#include <string.h>

struct Links {
    char first_run[MASK_RUN_LENGTH + 1];
    bool restarted;
    GHashTable *held;    /* An object's key → its translated text, if that has tokens. */
    GHashTable *unmet;   /* Likewise for those that this run has not shown yet. */
    GHashTable *renames; /* This run's token → the first run's. */
    GHashTable *taken;   /* The first run's token → whether it was linked for certain. */
};

static GHashTable *table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

Links *links_new(void)
{
    Links *links = g_new0(Links, 1);
    links->held = table_new(g_free);
    links->unmet = table_new(g_free);
    links->renames = table_new(g_free);
    links->taken = table_new(NULL);
    return links;
}

void links_free(Links *links)
{
    g_hash_table_unref(links->held);
    g_hash_table_unref(links->unmet);
    g_hash_table_unref(links->renames);
    g_hash_table_unref(links->taken);
    g_free(links);
}

static gboolean move_to(gpointer key, gpointer value, gpointer table)
{
    g_hash_table_replace(table, key, value);
    return TRUE;
}

void links_restart(Links *links)
{
    links->restarted = true;
    g_hash_table_foreach_steal(links->held, move_to, links->unmet);
    g_hash_table_remove_all(links->renames);
    g_hash_table_remove_all(links->taken);
}

static void link_token(Links *links, const char *old_at, const char *new_at, bool certain)
{
    g_autofree char *old = g_strndup(old_at, MASK_TOKEN_LENGTH);
    g_autofree char *new = g_strndup(new_at, MASK_TOKEN_LENGTH);
    gpointer for_certain;
    if (g_hash_table_contains(links->renames, new) || strncmp(old, new, MASK_MARK_LENGTH) != 0)
        return;

    if (!g_hash_table_lookup_extended(links->taken, old, NULL, &for_certain)) {
        g_hash_table_insert(links->renames, g_strdup(new), g_strdup(old));
        g_hash_table_insert(links->taken, g_strdup(old), certain ? links : NULL);
    } else if (!for_certain) {
        /* Either of the two may be the one that changed, so this one stays incomparable. */
        g_hash_table_insert(links->renames, g_strdup(new), g_strdup(new));
    }
}

static void link_texts(Links *links, const char *old, const char *new, bool certain)
{
    while ((old = mask_find(old)) && (new = mask_find(new))) {
        link_token(links, old, new, certain);
        old += MASK_TOKEN_LENGTH;
        new += MASK_TOKEN_LENGTH;
    }
}

/* The item of `old` that stands where `item` does: by its name, if it has one. */
static json_object *counterpart(json_object *old, json_object *item, size_t index)
{
    const char *name = lookup_text(item, "name");
    json_object *at_index = lookup_item(old, index);
    if (!g_strcmp0(lookup_text(at_index, "name"), name))
        return at_index;
    EACH_ITEM (other, old)
        if (name && !g_strcmp0(lookup_text(other, "name"), name))
            return other;
    return NULL;
}

static void link_trees(Links *links, json_object *old, json_object *new, bool certain)
{
    json_type type = json_object_get_type(new);
    if (type != json_object_get_type(old))
        return;
    if (type == json_type_string) {
        link_texts(links, json_object_get_string(old), json_object_get_string(new), certain);
    } else if (type == json_type_array) {
        EACH_ITEM (item, new)
            link_trees(links, counterpart(old, item, item_index), item, certain);
    } else if (type == json_type_object) {
        json_object_object_foreach (new, key, value)
            link_trees(links, json_object_object_get(old, key), value, certain);
    }
}

static bool agree(json_object *old, json_object *new, const char *path)
{
    return lookup(old, path) && json_object_equal(lookup(old, path), lookup(new, path));
}

static void link_unchanged(Links *links, const Resource *resource, json_object *old,
                           json_object *new)
{
    if (!agree(old, new, "metadata.uid"))
        return;
    bool is_revision =
        resource == &resource_replicasets || resource == &resource_controllerrevisions;
    if (agree(old, new, "metadata.resourceVersion")) {
        link_trees(links, old, new, true);
    } else if (is_revision || agree(old, new, "metadata.generation")) {
        link_trees(links, lookup(old, "spec"), lookup(new, "spec"), true);
        link_trees(links, lookup(old, "data.spec"), lookup(new, "data.spec"), true);
    }
}

static char *key_of(const Resource *resource, json_object *object)
{
    g_autofree char *name = ledger_key(object);
    return g_strconcat(resource->plural, "/", name, NULL);
}

static void learn(Links *links, const Resource *resource, json_object *new, bool certain)
{
    g_autofree char *key = key_of(resource, new);
    const char *text = g_hash_table_lookup(links->unmet, key);
    g_autoptr(json_object) old = text ? json_tokener_parse(text) : NULL;
    if (old && certain)
        link_unchanged(links, resource, old, new);
    else if (old)
        link_trees(links, old, new, false);
}

void links_learn(Links *links, const Resource *resource, const char *text, bool certain)
{
    g_autoptr(json_object) new = mask_find(text) ? json_tokener_parse(text) : NULL;
    if (new)
        learn(links, resource, new, certain);
}

static void rename_token(Links *links, char *at)
{
    g_autofree char *token = g_strndup(at, MASK_TOKEN_LENGTH);
    char *renamed = g_hash_table_lookup(links->renames, token);
    if (!renamed) {
        renamed = g_strdup(token);
        memcpy(renamed + MASK_MARK_LENGTH, links->first_run, MASK_RUN_LENGTH);
        g_hash_table_insert(links->renames, g_steal_pointer(&token), renamed);
    }
    memcpy(at, renamed, MASK_TOKEN_LENGTH);
}

bool links_translate(Links *links, const Resource *resource, char *text, bool deleted)
{
    const char *token = mask_find(text);
    g_autoptr(json_object) object = token ? json_tokener_parse(text) : NULL;
    if (!object)
        return false;
    if (!*links->first_run)
        memcpy(links->first_run, token + MASK_MARK_LENGTH, MASK_RUN_LENGTH);

    /* Its list may have come too late for links_learn(). */
    learn(links, resource, object, false);
    for (; token && links->restarted; token = mask_find(token + MASK_TOKEN_LENGTH))
        rename_token(links, text + (token - text));

    g_autofree char *key = key_of(resource, object);
    bool was_unmet = g_hash_table_remove(links->unmet, key);
    if (deleted)
        g_hash_table_remove(links->held, key);
    else
        g_hash_table_replace(links->held, g_steal_pointer(&key), g_strdup(text));
    return was_unmet;
}
