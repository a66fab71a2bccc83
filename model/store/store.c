#include "model/store/store_private.h"

struct Shelf {
    char *key;
    GPtrArray *objects; /* NULL until one is put there. */
    GQueue readers;
    Object *departed;
    Time departed_at;
};

/* A link of a shelf's readers, which a workload can take out without a search. */
typedef struct {
    GList link;
    Shelf *shelf;
} Reading;

char *place_of(const char *relation, const char *namespace, const char *name)
{
    return g_strconcat(relation, "/", namespace ? namespace : "", "/", name, NULL);
}

static void shelf_free(gpointer data)
{
    Shelf *shelf = data;
    g_free(shelf->key);
    g_clear_pointer(&shelf->objects, g_ptr_array_unref);
    object_unref(shelf->departed);
    g_free(shelf);
}

Store *store_new(const ModelOptions *options)
{
    Store *store = g_new0(Store, 1);
    store->options = *options;
    store->shelves = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, shelf_free);
    store->sources = g_ptr_array_new_with_free_func((GDestroyNotify)source_free);
    store->workloads =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)workload_free);
    store->selector_keys = g_ptr_array_new_with_free_func(object_unref);
    store->questions = g_ptr_array_new_with_free_func(object_unref);
    return store;
}

void store_free(Store *store)
{
    g_hash_table_unref(store->workloads);
    g_ptr_array_unref(store->questions);
    g_ptr_array_unref(store->selector_keys);
    g_ptr_array_unref(store->sources);
    g_hash_table_unref(store->shelves);
    g_free(store);
}

const ModelOptions *store_options(const Store *store)
{
    return &store->options;
}

/* Takes `key`. */
static Shelf *shelf_at(Store *store, char *key)
{
    Shelf *shelf = g_hash_table_lookup(store->shelves, key);
    if (shelf) {
        g_free(key);
        return shelf;
    }
    shelf = g_new0(Shelf, 1);
    shelf->key = key;
    g_hash_table_insert(store->shelves, key, shelf);
    return shelf;
}

static void drop_if_unused(Store *store, Shelf *shelf)
{
    if (!shelf->readers.length && !each_at(shelf->objects, 0))
        g_hash_table_remove(store->shelves, shelf->key);
}

static void mark_readers(Store *store, const Shelf *shelf)
{
    for (GList *reader = shelf->readers.head; reader; reader = reader->next)
        store_mark(store, reader->data);
}

static void fill_slot(Store *store, Object *object, Slot *slot, char *key)
{
    Shelf *shelf = slot->shelf = shelf_at(store, key);
    if (!shelf->objects)
        shelf->objects = g_ptr_array_sized_new(1);
    slot->position = shelf->objects->len;
    g_ptr_array_add(shelf->objects, object);
    mark_readers(store, shelf);
}

void store_shelve(Store *store, Object *object)
{
    fill_slot(store, object, &object->slot, g_steal_pointer(&object->place));
}

static Slot *slot_on(Object *object, const Shelf *shelf)
{
    Slot *slot = &object->slot;
    while (slot && slot->shelf != shelf)
        slot = slot->next;
    return slot;
}

void store_add_key(Store *store, Object *object, char *key)
{
    const Shelf *shelf = g_hash_table_lookup(store->shelves, key);
    if (shelf && slot_on(object, shelf)) {
        g_free(key);
        return;
    }
    Slot *slot = g_new0(Slot, 1);
    slot->next = object->slot.next;
    object->slot.next = slot;
    fill_slot(store, object, slot, key);
}

void store_unshelve(Store *store, Object *object)
{
    store_touch(store, object);
    for (Slot *slot = &object->slot; slot; slot = slot->next) {
        Shelf *shelf = slot->shelf;
        slot_on(each_last(shelf->objects), shelf)->position = slot->position;
        g_ptr_array_remove_index_fast(shelf->objects, slot->position);
        slot->shelf = NULL;
        drop_if_unused(store, shelf);
    }
}

void store_touch(Store *store, const Object *object)
{
    for (const Slot *slot = &object->slot; slot; slot = slot->next)
        mark_readers(store, slot->shelf);
}

const GList *store_readers(const Object *object)
{
    return object->slot.shelf ? object->slot.shelf->readers.head : NULL;
}

const GPtrArray *store_read(Store *store, Workload *reader, const char *relation,
                            const char *namespace, const char *name)
{
    g_autofree char *key = place_of(relation, namespace, name);
    if (!reader) {
        const Shelf *shelf = g_hash_table_lookup(store->shelves, key);
        return shelf ? shelf->objects : NULL;
    }
    Shelf *shelf = shelf_at(store, g_steal_pointer(&key));
    Reading *reading = g_new(Reading, 1);
    *reading = (Reading){{.data = reader}, shelf};
    g_queue_push_tail_link(&shelf->readers, &reading->link);
    g_ptr_array_add(reader->readings, reading);
    return shelf->objects;
}

void store_forget(Store *store, GPtrArray *readings)
{
    EACH (Reading, reading, readings) {
        g_queue_unlink(&reading->shelf->readers, &reading->link);
        drop_if_unused(store, reading->shelf);
        g_free(reading);
    }
    g_ptr_array_unref(readings);
}

gpointer store_find(Store *store, Workload *reader, const Resource *resource, const char *name)
{
    return each_at(store_read(store, reader, resource->plural, reader->namespace, name), 0);
}

void store_tell(Store *store G_GNUC_UNUSED, const Object *about, const Entry *entry)
{
    /* A workload may have read one shelf several times. */
    g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);
    for (GList *reader = about->slot.shelf->readers.head; reader; reader = reader->next)
        if (g_hash_table_add(told, reader->data))
            workload_tell(reader->data, entry);
}

void store_keep_departed(Object *object, Time when)
{
    object_unref(object->slot.shelf->departed);
    object->slot.shelf->departed = object_ref(object);
    object->slot.shelf->departed_at = when;
}

gpointer store_departed(const Object *successor, Time *when)
{
    *when = successor->slot.shelf->departed_at;
    return successor->slot.shelf->departed;
}

const Source *store_source(const Store *store, const Resource *resource, const char *namespace)
{
    EACH (const Source, source, store->sources)
        if (source->resource == resource &&
            (!source->scope || !g_strcmp0(source->scope, namespace)))
            return source;
    return NULL;
}

bool store_knows(const Store *store, const Resource *resource, const char *namespace)
{
    const Source *source = store_source(store, resource, namespace);
    return source && source->listed;
}

void store_mark(Store *store, Workload *workload)
{
    if (workload->dirty)
        return;
    workload->dirty = true;
    workload->turn.data = workload;
    g_queue_push_tail_link(&store->dirty, &workload->turn);
}

static int by_uid(gconstpointer one, gconstpointer other)
{
    return g_strcmp0(((const Workload *)one)->uid, ((const Workload *)other)->uid);
}

void store_mark_all(Store *store, const char *namespace)
{
    /* In an order that does not depend on the table's, so that a replay gives the same. */
    g_autoptr(GList) all = g_list_sort(g_hash_table_get_values(store->workloads), by_uid);
    for (GList *item = all; item; item = item->next)
        if (!namespace || g_str_equal(namespace, ((Workload *)item->data)->namespace))
            store_mark(store, item->data);
}

Workload *store_next_dirty(Store *store)
{
    GList *turn = g_queue_pop_head_link(&store->dirty);
    Workload *workload = turn ? turn->data : NULL;
    if (workload)
        workload->dirty = false;
    return workload;
}

void store_announce(Store *store, Entry *entry)
{
    entry->order = ++store->order;
    if (store->listener)
        store->listener(entry, store->listener_data);
}
