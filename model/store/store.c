#include "model/store/store.h"

#include "model/store/change_log.h"
#include "model/store/store_private.h"
#include <string.h>

struct IndexBucket {
    GPtrArray *objects; /* NULL until the first object is added. */
    GQueue subscribers;
    Object *tombstone;
    Time deleted_at;
    char key[];
};

/* Holds its own link in the bucket's subscribers, so that unsubscribing needs no search. */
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
    g_clear_pointer(&bucket->objects, g_ptr_array_unref);
    object_unref(bucket->tombstone);
    g_free(bucket);
}

Store *store_new(const ModelOptions *options)
{
    Store *store = g_new0(Store, 1);
    store->options = *options;
    store->changes = change_log_new(options->actors);
    store->buckets = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, bucket_free);
    store->sources = g_ptr_array_new_with_free_func((GDestroyNotify)source_free);
    store->sources_of = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    store->subscribers = g_hash_table_new(g_str_hash, g_str_equal);
    store->selector_keys = g_ptr_array_new_with_free_func(object_unref);
    store->fetch_requests = g_ptr_array_new_with_free_func(object_unref);
    store->release_records = g_ptr_array_new_with_free_func(object_unref);
    return store;
}

void store_free(Store *store)
{
    g_autoptr(GList) subscribers = g_hash_table_get_values(store->subscribers);
    for (GList *link = subscribers; link; link = link->next)
        store_remove_subscriber(store, link->data);
    g_hash_table_unref(store->subscribers);
    g_ptr_array_unref(store->fetch_requests);
    g_clear_pointer(&store->crash_logs, g_hash_table_unref);
    g_ptr_array_unref(store->release_records);
    g_ptr_array_unref(store->selector_keys);
    g_hash_table_unref(store->sources_of);
    g_ptr_array_unref(store->sources);
    g_hash_table_unref(store->buckets);
    change_log_free(store->changes);
    g_free(store);
}

const ModelOptions *store_options(const Store *store)
{
    return &store->options;
}

/* Finds or creates the bucket for `key`. */
static IndexBucket *bucket_at(Store *store, const char *key)
{
    IndexBucket *bucket = g_hash_table_lookup(store->buckets, key);
    if (bucket)
        return bucket;
    gsize size = strlen(key) + 1;
    bucket = g_malloc0(sizeof *bucket + size);
    g_hash_table_insert(store->buckets, memcpy(bucket->key, key, size), bucket);
    return bucket;
}

static void drop_if_unused(Store *store, IndexBucket *bucket)
{
    if (!bucket->subscribers.length && !each_at(bucket->objects, 0))
        g_hash_table_remove(store->buckets, bucket->key);
}

static void mark_subscribers(Store *store, const IndexBucket *bucket)
{
    for (GList *link = bucket->subscribers.head; link; link = link->next)
        store_mark(store, link->data);
}

static void fill_slot(Store *store, Object *object, Slot *slot, char *key)
{
    IndexBucket *bucket = slot->bucket = bucket_at(store, key);
    g_free(key);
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

static Slot *slot_in(Object *object, const IndexBucket *bucket)
{
    Slot *slot = &object->slot;
    while (slot && slot->bucket != bucket)
        slot = slot->next;
    return slot;
}

void store_add_key(Store *store, Object *object, char *key)
{
    const IndexBucket *bucket = g_hash_table_lookup(store->buckets, key);
    if (bucket && slot_in(object, bucket)) {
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
        slot_in(each_last(bucket->objects), bucket)->position = slot->position;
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

const GPtrArray *store_siblings(const Object *object)
{
    return object->slot.bucket ? object->slot.bucket->objects : NULL;
}

const GList *store_subscribers(const Object *object)
{
    return object->slot.bucket ? object->slot.bucket->subscribers.head : NULL;
}

GPtrArray *store_some_subscribers(const Object *object, guint limit)
{
    GPtrArray *found = g_ptr_array_new();
    for (const Slot *slot = &object->slot; slot && slot->bucket; slot = slot->next)
        for (GList *link = slot->bucket->subscribers.head; link && found->len < limit;
             link = link->next)
            if (!g_ptr_array_find(found, link->data, NULL))
                g_ptr_array_add(found, link->data);
    return found;
}

const GList *store_key_subscribers(const Store *store, const char *relation, const char *namespace,
                                   const char *name)
{
    g_autofree char *key = index_key(relation, namespace, name);
    const IndexBucket *bucket = g_hash_table_lookup(store->buckets, key);
    return bucket ? bucket->subscribers.head : NULL;
}

const GPtrArray *store_read(Store *store, Subscriber *subscriber, const char *relation,
                            const char *namespace, const char *name)
{
    g_autofree char *key = index_key(relation, namespace, name);
    if (!subscriber) {
        const IndexBucket *bucket = g_hash_table_lookup(store->buckets, key);
        return bucket ? bucket->objects : NULL;
    }
    IndexBucket *bucket = bucket_at(store, key);
    Subscription *subscription = g_new(Subscription, 1);
    *subscription = (Subscription){{.data = subscriber}, bucket};
    g_queue_push_tail_link(&bucket->subscribers, &subscription->link);
    g_ptr_array_add(subscriber->subscriptions, subscription);
    return bucket->objects;
}

void store_unsubscribe(Store *store, GPtrArray *subscriptions)
{
    EACH (Subscription, subscription, subscriptions) {
        g_queue_unlink(&subscription->bucket->subscribers, &subscription->link);
        drop_if_unused(store, subscription->bucket);
        g_free(subscription);
    }
    g_ptr_array_unref(subscriptions);
}

void store_publish(Store *store G_GNUC_UNUSED, const Object *about, const Entry *entry)
{
    /* A subscriber may have subscribed to one key several times. */
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    for (GList *link = about->slot.bucket->subscribers.head; link; link = link->next)
        if (g_hash_table_add(reached, link->data))
            ((Subscriber *)link->data)->add_entry(link->data, entry);
}

void store_note_release(Store *store, Object *record)
{
    g_ptr_array_add(store->release_records, object_ref(record));
}

void store_publish_deletion(Object *object)
{
    for (const GList *link = store_subscribers(object); link; link = link->next) {
        Subscriber *subscriber = link->data;
        if (subscriber->on_deletion)
            subscriber->on_deletion(subscriber, object);
    }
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

Source *store_ensure_source(Store *store, const Resource *resource, const char *scope)
{
    GPtrArray *sources = g_hash_table_lookup(store->sources_of, resource);
    EACH (Source, source, sources)
        if (!g_strcmp0(source->scope, scope))
            return source;
    if (!sources) {
        sources = g_ptr_array_new();
        g_hash_table_insert(store->sources_of, (gpointer)resource, sources);
    }
    Source *source = source_new(resource, scope);
    g_ptr_array_add(sources, source);
    g_ptr_array_add(store->sources, source);
    return source;
}

const Source *store_source(const Store *store, const Resource *resource, const char *namespace)
{
    EACH (const Source, source, g_hash_table_lookup(store->sources_of, resource))
        if (!source->scope || !g_strcmp0(source->scope, namespace))
            return source;
    return NULL;
}

bool object_is_current(const Store *store, const Object *object)
{
    EACH (const Source, source, g_hash_table_lookup(store->sources_of, object->resource))
        if (source->state == SOURCE_LIVE && source_find(source, object->namespace, object->name))
            return true;
    return false;
}

bool store_knows(const Store *store, const Resource *resource, const char *namespace)
{
    const Source *source = store_source(store, resource, namespace);
    return source && source->listed;
}

void store_add_subscriber(Store *store, Subscriber *subscriber)
{
    subscriber->subscriptions = g_ptr_array_new();
    g_hash_table_insert(store->subscribers, (char *)subscriber->uid, subscriber);
    store_mark(store, subscriber);
}

void store_remove_subscriber(Store *store, Subscriber *subscriber)
{
    g_hash_table_remove(store->subscribers, subscriber->uid);
    if (subscriber->dirty)
        g_queue_unlink(&store->dirty, &subscriber->queue_link);
    store_unsubscribe(store, subscriber->subscriptions);
    subscriber->free(subscriber);
}

void store_mark(Store *store, Subscriber *subscriber)
{
    if (subscriber->dirty)
        return;
    subscriber->dirty = true;
    subscriber->queue_link.data = subscriber;
    g_queue_push_tail_link(&store->dirty, &subscriber->queue_link);
}

static int by_uid(gconstpointer one, gconstpointer other)
{
    return g_strcmp0(((const Subscriber *)one)->uid, ((const Subscriber *)other)->uid);
}

void store_mark_all(Store *store, const char *namespace)
{
    if (store->dirty.length == g_hash_table_size(store->subscribers))
        return;
    g_autoptr(GList) wanted = NULL;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, store->subscribers);
    for (Subscriber *subscriber; g_hash_table_iter_next(&iterator, NULL, (gpointer *)&subscriber);)
        if (!subscriber->dirty && (!namespace || g_str_equal(namespace, subscriber->namespace)))
            wanted = g_list_prepend(wanted, subscriber);
    /* Sorts by uid, so that a replay does not depend on the hash table's order. */
    wanted = g_list_sort(wanted, by_uid);
    for (GList *item = wanted; item; item = item->next)
        store_mark(store, item->data);
}

Subscriber *store_next_dirty(Store *store)
{
    GList *queue_link = g_queue_pop_head_link(&store->dirty);
    Subscriber *subscriber = queue_link ? queue_link->data : NULL;
    if (subscriber)
        subscriber->dirty = false;
    return subscriber;
}

void store_announce(Store *store, Entry *entry)
{
    entry->order = ++store->order;
    if (store->listener)
        store->listener(entry, store->listener_data);
}
