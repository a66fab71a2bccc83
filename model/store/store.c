#include "model/store/store_private.h"

struct IndexBucket {
    char *key;
    GPtrArray *objects; /* NULL until one is put there. */
    GQueue subscribers;
    Object *tombstone;
    Time deleted_at;
};

/* A link of a shelf's readers, which a workload can take out without a search. */
typedef struct {
    GList link;
    IndexBucket *bucket;
} Subscription;

char *index_key(const char *relation, const char *namespace, const char *name)
{
    return g_strconcat(relation, "/", namespace ? namespace : "", "/", name, NULL);
}

static void bucket_free(gpointer data)
{
    IndexBucket *bucket = data;
    g_free(bucket->key);
    g_clear_pointer(&bucket->objects, g_ptr_array_unref);
    object_unref(bucket->tombstone);
    g_free(bucket);
}

Store *store_new(const ModelOptions *options)
{
    Store *store = g_new0(Store, 1);
    store->options = *options;
    store->buckets = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, bucket_free);
    store->sources = g_ptr_array_new_with_free_func((GDestroyNotify)source_free);
    store->workloads =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)workload_free);
    store->selector_keys = g_ptr_array_new_with_free_func(object_unref);
    store->fetch_requests = g_ptr_array_new_with_free_func(object_unref);
    return store;
}

void store_free(Store *store)
{
    g_hash_table_unref(store->workloads);
    g_ptr_array_unref(store->fetch_requests);
    g_ptr_array_unref(store->selector_keys);
    g_ptr_array_unref(store->sources);
    g_hash_table_unref(store->buckets);
    g_free(store);
}

const ModelOptions *store_options(const Store *store)
{
    return &store->options;
}

/* Takes `key`. */
static IndexBucket *bucket_at(Store *store, char *key)
{
    IndexBucket *bucket = g_hash_table_lookup(store->buckets, key);
    if (bucket) {
        g_free(key);
        return bucket;
    }
    bucket = g_new0(IndexBucket, 1);
    bucket->key = key;
    g_hash_table_insert(store->buckets, key, bucket);
    return bucket;
}

static void drop_if_unused(Store *store, IndexBucket *bucket)
{
    if (!bucket->subscribers.length && !each_at(bucket->objects, 0))
        g_hash_table_remove(store->buckets, bucket->key);
}

static void mark_subscribers(Store *store, const IndexBucket *bucket)
{
    for (GList *reader = bucket->subscribers.head; reader; reader = reader->next)
        store_mark(store, reader->data);
}

static void fill_slot(Store *store, Object *object, Slot *slot, char *key)
{
    IndexBucket *bucket = slot->bucket = bucket_at(store, key);
    if (!bucket->objects)
        bucket->objects = g_ptr_array_sized_new(1);
    slot->position = bucket->objects->len;
    g_ptr_array_add(bucket->objects, object);
    mark_subscribers(store, bucket);
}

void store_index(Store *store, Object *object)
{
    fill_slot(store, object, &object->slot, g_steal_pointer(&object->key));
}

static Slot *slot_on(Object *object, const IndexBucket *bucket)
{
    Slot *slot = &object->slot;
    while (slot && slot->bucket != bucket)
        slot = slot->next;
    return slot;
}

void store_add_key(Store *store, Object *object, char *key)
{
    const IndexBucket *bucket = g_hash_table_lookup(store->buckets, key);
    if (bucket && slot_on(object, bucket)) {
        g_free(key);
        return;
    }
    Slot *slot = g_new0(Slot, 1);
    slot->next = object->slot.next;
    object->slot.next = slot;
    fill_slot(store, object, slot, key);
}

void store_unindex(Store *store, Object *object)
{
    store_touch(store, object);
    for (Slot *slot = &object->slot; slot; slot = slot->next) {
        IndexBucket *bucket = slot->bucket;
        slot_on(each_last(bucket->objects), bucket)->position = slot->position;
        g_ptr_array_remove_index_fast(bucket->objects, slot->position);
        slot->bucket = NULL;
        drop_if_unused(store, bucket);
    }
}

void store_touch(Store *store, const Object *object)
{
    for (const Slot *slot = &object->slot; slot; slot = slot->next)
        mark_subscribers(store, slot->bucket);
}

const GList *store_subscribers(const Object *object)
{
    return object->slot.bucket ? object->slot.bucket->subscribers.head : NULL;
}

const GPtrArray *store_read(Store *store, Workload *subscriber, const char *relation,
                            const char *namespace, const char *name)
{
    g_autofree char *key = index_key(relation, namespace, name);
    if (!subscriber) {
        const IndexBucket *bucket = g_hash_table_lookup(store->buckets, key);
        return bucket ? bucket->objects : NULL;
    }
    IndexBucket *bucket = bucket_at(store, g_steal_pointer(&key));
    Subscription *subscription = g_new(Subscription, 1);
    *subscription = (Subscription){{.data = subscriber}, bucket};
    g_queue_push_tail_link(&bucket->subscribers, &subscription->link);
    g_ptr_array_add(subscriber->subscriptions, subscription);
    return bucket->objects;
}

void store_forget(Store *store, GPtrArray *subscriptions)
{
    EACH (Subscription, subscription, subscriptions) {
        g_queue_unlink(&subscription->bucket->subscribers, &subscription->link);
        drop_if_unused(store, subscription->bucket);
        g_free(subscription);
    }
    g_ptr_array_unref(subscriptions);
}

gpointer store_find(Store *store, Workload *subscriber, const Resource *resource, const char *name)
{
    return each_at(store_read(store, subscriber, resource->plural, subscriber->namespace, name), 0);
}

void store_publish(Store *store G_GNUC_UNUSED, const Object *about, const Entry *entry)
{
    /* A workload may have read one shelf several times. */
    g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);
    for (GList *reader = about->slot.bucket->subscribers.head; reader; reader = reader->next)
        if (g_hash_table_add(told, reader->data))
            timeline_add(reader->data, entry);
}

void store_keep_tombstone(Object *object, Time when)
{
    object_unref(object->slot.bucket->tombstone);
    object->slot.bucket->tombstone = object_ref(object);
    object->slot.bucket->deleted_at = when;
}

gpointer store_tombstone(const Object *successor, Time *when)
{
    *when = successor->slot.bucket->deleted_at;
    return successor->slot.bucket->tombstone;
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
