#include "model/store/change_log.h"

#include <string.h>

#include "model/store/store_private.h"
#include "model/types/token.h"
#include "util/intern.h"

enum { MOST_READERS = 16, LONGEST_SUMMARY = 400 };

/* Replaces each token, since the log has no aliases to show in its place. */
static char *without_tokens(const char *text)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *token; (token = token_find(text)); text = token + strnlen(token, TOKEN_LENGTH))
        g_string_append(g_string_append_len(out, text, token - text), "<hidden>");
    static const char both[] = "<hidden> → <hidden>";
    if (g_str_has_suffix(g_string_append(out, text)->str, both))
        g_string_append(g_string_truncate(out, out->len - strlen(both)), "is new");
    return text_shorten(out->str, LONGEST_SUMMARY);
}

LoggedChange *logged_change_new(const Object *object, const Entry *entry)
{
    g_autofree char *kind = g_ascii_strdown(object->resource->kind, -1);
    g_autofree char *full_name = g_strconcat(kind, "/", object->name, NULL);
    LoggedChange *change = g_rc_box_new(LoggedChange);
    *change =
        (LoggedChange){*entry,
                       object->resource,
                       object->resource->cluster_scoped ? NULL : intern_ref(object->namespace),
                       intern_new(object->name),
                       intern_new(full_name),
                       intern_new(object->uid),
                       intern_ref(object->release)};
    change->entry.summary = without_tokens(entry->summary);
    change->entry.namespace = change->namespace;
    change->entry.workload = change->entry.uid = NULL;
    return change;
}

LoggedChange *logged_change_ref(const LoggedChange *change)
{
    return g_rc_box_acquire((gpointer)change);
}

static void change_clear(gpointer data)
{
    LoggedChange *change = data;
    char *const strings[] = {change->namespace, change->name, change->object, change->uid,
                             change->release};
    for (guint i = 0; i < G_N_ELEMENTS(strings); i++)
        intern_unref(strings[i]);
    g_free(change->entry.summary);
    fields_unref(change->labels);
    g_clear_pointer(&change->readers, g_ptr_array_unref);
}

void logged_change_unref(gpointer change)
{
    g_rc_box_release_full(change, change_clear);
}

ChangeLog *change_log_new(const Actors *actors)
{
    ChangeLog log = {
        g_sequence_new(logged_change_unref),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
        actors};
    return g_memdup2(&log, sizeof log);
}

void change_log_free(ChangeLog *log)
{
    g_hash_table_unref(log->by_object);
    g_sequence_free(log->changes);
    g_free(log);
}

/* Within one second, a release's revision comes before the changes that it made. */
static int by_time(gconstpointer one, gconstpointer other, gpointer data G_GNUC_UNUSED)
{
    const Entry *a = &((const LoggedChange *)one)->entry,
                *b = &((const LoggedChange *)other)->entry;
    if (a->time == b->time && (a->type == ENTRY_HELM || b->type == ENTRY_HELM)) {
        if (a->type != b->type)
            return a->type == ENTRY_HELM ? -1 : 1;
        if (a->revision != b->revision)
            return a->revision < b->revision ? -1 : 1;
    }
    return entry_compare(&a, &b);
}

static char *object_key(const LoggedChange *change)
{
    return g_strconcat(change->namespace ? change->namespace : "", " ", change->object, NULL);
}

static void remove_change(ChangeLog *log, GSequenceIter *position)
{
    g_autofree char *key = object_key(g_sequence_get(position));
    GPtrArray *siblings = g_hash_table_lookup(log->by_object, key);
    g_ptr_array_remove(siblings, position);
    if (!siblings->len)
        g_hash_table_remove(log->by_object, key);
    g_sequence_remove(position);
}

static void drop_for_room(ChangeLog *log, GSequenceIter *position)
{
    const LoggedChange *change = g_sequence_get(position);
    log->dropped_until = MAX(log->dropped_until, change->entry.time);
    remove_change(log, position);
}

/* Also true of a change that is rebuilt twice, as when a role regains a resource. */
static bool replaces(const LoggedChange *change, const LoggedChange *old)
{
    const Entry *a = &change->entry, *b = &old->entry;
    if (change->uid != old->uid || a->type != b->type)
        return false;
    return a->revision ? a->revision == b->revision
                       : a->certainty == CERTAINTY_REBUILT && a->time == b->time &&
                             g_str_equal(a->actor, b->actor) && g_str_equal(a->summary, b->summary);
}

static GSequenceIter *oldest_of(const GPtrArray *positions)
{
    GSequenceIter *oldest = each_at(positions, 0);
    EACH (GSequenceIter, position, positions)
        if (g_sequence_iter_compare(position, oldest) < 0)
            oldest = position;
    return oldest;
}

void change_log_add(Store *store, LoggedChange *change)
{
    ChangeLog *log = store->changes;
    change->entry.time = MIN(change->entry.time, store->now);
    change->entry.order = ++log->version;
    g_autofree char *key = object_key(change);
    GPtrArray *siblings = g_hash_table_lookup(log->by_object, key);
    if (!siblings) {
        siblings = g_ptr_array_new();
        g_hash_table_insert(log->by_object, g_strdup(key), siblings);
    }
    GSequenceIter *replaced = NULL;
    EACH (GSequenceIter, position, siblings)
        if (replaces(change, g_sequence_get(position)))
            replaced = position;
    g_ptr_array_add(siblings, g_sequence_insert_sorted(log->changes, change, by_time, NULL));

    if (replaced)
        remove_change(log, replaced);
    else if (siblings->len > CHANGES_PER_OBJECT)
        drop_for_room(log, oldest_of(siblings));
    else if (g_sequence_get_length(log->changes) > CHANGE_LOG_SIZE)
        drop_for_room(log, g_sequence_get_begin_iter(log->changes));
}

void change_log_add_entry(Store *store, const Object *object, const Entry *entry)
{
    /* The control plane puts a ConfigMap into every namespace, and a canary's controller rewrites
     * Services and routes at each step. */
    if (g_str_equal(entry->actor, "kube-controller-manager") ||
        actors_role(store->options.actors, entry->actor) == ROLE_DELIVERY)
        return;
    LoggedChange *change = logged_change_new(object, entry);
    g_autoptr(GPtrArray) readers = store_some_subscribers(object, MOST_READERS);
    if (readers->len)
        change->readers = g_ptr_array_new_with_free_func((GDestroyNotify)intern_unref);
    EACH (const Subscriber, reader, readers)
        g_ptr_array_add(change->readers, intern_new(reader->uid));
    change_log_add(store, change);
}
