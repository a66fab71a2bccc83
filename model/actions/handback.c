#include "model/actions/handback.h"

#include "model/actions/fieldset.h"
#include "model/objects/revision.h"
#include "model/types/timeline_entry.h"
#include "util/each.h"

typedef struct {
    char **path;
    json_object *heir; /* The applier's entry from before the write; NULL to leave no owner. */
    bool removed;      /* The write took the field away, and with it the applier's claim. */
} Move;

struct HandBack {
    json_object *before;
    GPtrArray *moves;
    GString *appliers;
};

/* Entries of managedFields */

static json_object *entries_of(json_object *raw)
{
    return lookup(raw, "metadata.managedFields");
}

static json_object *fields_of(json_object *entry)
{
    return lookup_map(entry, "fieldsV1");
}

static bool is_applier(json_object *entry)
{
    return lookup_is(entry, "operation", "Apply") && !lookup(entry, "subresource");
}

static json_object *find_entry(json_object *entries, const char *manager, const char *operation)
{
    EACH_ITEM (entry, entries) {
        if (lookup_is(entry, "manager", manager) && lookup_is(entry, "operation", operation) &&
            !lookup(entry, "subresource"))
            return entry;
    }
    return NULL;
}

static json_object *our_fields(json_object *entries)
{
    return fields_of(find_entry(entries, ACTOR_SELF, "Update"));
}

static bool is_owned(json_object *entries, char **path)
{
    EACH_ITEM (entry, entries) {
        if (fieldset_has(fields_of(entry), path))
            return true;
    }
    return false;
}

/* How many appliers own `path`. `sole` becomes the entry of the only one, or NULL. */
static int count_appliers(json_object *raw, char **path, json_object **sole)
{
    int count = 0;
    *sole = NULL;
    EACH_ITEM (entry, entries_of(raw)) {
        if (is_applier(entry) && fieldset_has(fields_of(entry), path))
            *sole = count++ ? NULL : entry;
    }
    return count;
}

bool handback_is_applied(json_object *raw, const char *const *path)
{
    EACH_ITEM (entry, entries_of(raw)) {
        if (is_applier(entry) && fieldset_reaches(fields_of(entry), path))
            return true;
    }
    return false;
}

/* A whole manifest has a selector. An operator that applies only a few fields has none. */
static bool deploys(json_object *entry)
{
    return is_applier(entry) && fieldset_reaches(fields_of(entry), HANDBACK_SELECTOR);
}

static json_object *sole_deployer(json_object *raw)
{
    json_object *sole = NULL;
    int count = 0;
    EACH_ITEM (entry, entries_of(raw)) {
        if (deploys(entry))
            sole = count++ ? NULL : entry;
    }
    return sole;
}

/* Who gets what */

static bool starts_with(char **path, const char *const *start)
{
    while (*start && g_strcmp0(*path, *start) == 0)
        path++, start++;
    return !*start;
}

/* What an earlier write of ours still holds counts as new too. */
static bool is_new(json_object *before, char **path)
{
    return !fieldset_value(before, path) || fieldset_has(our_fields(entries_of(before)), path);
}

/* A new field goes with the nearest list item around it, such as a container, that was there. */
static json_object *heir_of_new(json_object *before, char **path)
{
    json_object *deployer = sole_deployer(before);
    g_auto(GStrv) around = g_strdupv(path);
    for (guint length = g_strv_length(around); length > 0; length--) {
        if (g_str_has_prefix(around[length - 1], "k:") && !is_new(before, around)) {
            json_object *sole;
            count_appliers(before, around, &sole);
            return fieldset_has(fields_of(deployer), around) ? deployer : sole;
        }
        g_clear_pointer(&around[length - 1], g_free);
    }
    return deployer;
}

static void add_move(HandBack *handback, char **path, json_object *heir, bool removed)
{
    Move move = {g_strdupv(path), heir, removed};
    g_ptr_array_add(handback->moves, g_memdup2(&move, sizeof move));
}

/* The restart stamp, and the maps that a restart makes to hold it. */
static bool leads_to_restart(char **path)
{
    return starts_with((char **)HANDBACK_RESTART, (const char *const *)path);
}

/* Returns whether the move is reason enough for a second patch. A field that several appliers share
 * gets no owner, or each would conflict with the others. Nor does one that was set by hand, which
 * an applier would remove. */
static bool place_field(HandBack *handback, char **path)
{
    json_object *before = handback->before, *sole;
    if (count_appliers(before, path, &sole)) {
        add_move(handback, path, sole, false);
        return true;
    }
    if (!handback_is_applied(before, HANDBACK_SELECTOR) ||
        g_strv_equal((const char *const *)path, HANDBACK_RESTART))
        return false;

    if (starts_with(path, PATH("f:spec", "f:template")) && !leads_to_restart(path)) {
        add_move(handback, path, is_new(before, path) ? heir_of_new(before, path) : NULL, false);
        return true;
    }
    /* A later manifest may set these. */
    if (leads_to_restart(path) ||
        starts_with(path, PATH("f:metadata", "f:annotations", "f:" CHANGE_CAUSE)))
        add_move(handback, path, NULL, false);
    return false;
}

/* The claim on a removed field tells a later write, which brings it back, whose it is. */
static bool keep_claims(HandBack *handback, json_object *applier, json_object *after)
{
    bool any = false;
    g_autoptr(GPtrArray) paths = fieldset_paths(fields_of(applier));
    EACH (char *, path, paths) {
        json_object *sole;
        if (is_owned(entries_of(after), path) || count_appliers(handback->before, path, &sole) > 1)
            continue;
        add_move(handback, path, applier, true);
        any = true;
    }
    return any;
}

static bool is_concerned(const HandBack *handback, json_object *applier)
{
    EACH (const Move, move, handback->moves) {
        if (move->heir == applier || fieldset_has(fields_of(applier), move->path))
            return true;
    }
    return deploys(applier);
}

static void move_free(gpointer data)
{
    Move *move = data;
    g_strfreev(move->path);
    g_free(move);
}

HandBack *handback_new(json_object *before, json_object *after)
{
    g_autoptr(HandBack) handback = g_new0(HandBack, 1);
    handback->before = json_object_get(before);
    handback->moves = g_ptr_array_new_with_free_func(move_free);
    handback->appliers = g_string_new(NULL);

    bool needed = false;
    g_autoptr(GPtrArray) ours = fieldset_paths(our_fields(entries_of(after)));
    EACH (char *, path, ours)
        needed |= place_field(handback, path);
    EACH_ITEM (entry, entries_of(before)) {
        if (!is_applier(entry) || !lookup_text(entry, "manager"))
            continue;
        needed |= keep_claims(handback, entry, after);
        g_autofree char *name = text_scrub(lookup_text(entry, "manager"));
        if (is_concerned(handback, entry))
            text_list(handback->appliers, " and ", "%s", name);
    }
    return needed ? g_steal_pointer(&handback) : NULL;
}

void handback_free(HandBack *handback)
{
    if (!handback)
        return;
    json_object_put(handback->before);
    g_ptr_array_unref(handback->moves);
    g_string_free(handback->appliers, TRUE);
    g_free(handback);
}

const char *handback_appliers(const HandBack *handback)
{
    return handback->appliers->str;
}

/* The patch */

/* The server drops an entry that has lost all its fields. */
static json_object *add_entry(json_object *entries, json_object *former)
{
    json_object *entry = patch_copy(former);
    json_object_object_add(entry, "fieldsV1", json_object_new_object());
    json_object_array_add(entries, entry);
    return entry;
}

/* Returns whether it changed `entries`. */
static bool make_move(const Move *move, json_object *entries)
{
    if (!move->removed && !fieldset_has(our_fields(entries), move->path))
        return false;
    if (!move->removed)
        fieldset_remove(our_fields(entries), move->path);

    json_object *heir = find_entry(entries, lookup_text(move->heir, "manager"), "Apply");
    bool applied_since = heir && lookup_time(heir, "time") != lookup_time(move->heir, "time");
    if (!move->heir || is_owned(entries, move->path) || (move->removed && applied_since))
        return !move->removed;
    fieldset_add(fields_of(heir ? heir : add_entry(entries, move->heir)), move->path);
    return true;
}

Patch *handback_patch(const HandBack *handback, json_object *raw)
{
    if (!lookup_is(raw, "metadata.uid", lookup_text(handback->before, "metadata.uid")) ||
        !lookup_item(entries_of(raw), 0))
        return NULL;

    g_autoptr(json_object) entries = patch_copy(entries_of(raw));
    bool changed = false;
    EACH (const Move, move, handback->moves)
        changed |= make_move(move, entries);
    if (!changed)
        return NULL;

    Patch *patch = patch_new(raw);
    patch_guard(patch, PATH("metadata", "resourceVersion"));
    patch_set(patch, PATH("metadata", "managedFields"), g_steal_pointer(&entries));
    return patch;
}
