/* The side of the store that only the model's own machinery uses. */
#pragma once

#include "model/store/store.h"
#include "util/each.h"

struct Store {
    ModelOptions options;
    GHashTable *buckets;       /* Key → Shelf. */
    GPtrArray *sources;        /* Source */
    GHashTable *subscribers;   /* Uid → Subscriber. */
    GQueue dirty;              /* Subscriber, through its `queue_link`. */
    GPtrArray *fetch_requests; /* Release */
    guint unanswered;
    GPtrArray *selector_keys; /* Owns the objects that selector_index.c makes. */
    Time now;                 /* Of the last observation or settling. */
    guint64 order;            /* Of the last entry. */
    void (*listener)(const Entry *entry, gpointer data); /* NULL until the model is synced. */
    gpointer listener_data;
};

void store_index(Store *store, Object *object);
void store_unindex(Store *store, Object *object);
/* Has the readers of the object's shelf looked at again. */
void store_touch(Store *store, const Object *object);

/* The store owns a subscriber from then on, and queues it at once. */
void store_add_subscriber(Store *store, Subscriber *subscriber);
void store_remove_subscriber(Store *store, Subscriber *subscriber);
void store_mark(Store *store, Subscriber *subscriber);
void store_mark_all(Store *store, const char *namespace); /* NULL for every namespace. */
Subscriber *store_next_dirty(Store *store);

/* Ends readings taken from Workload.readings, and frees the array. */
void store_forget(Store *store, GPtrArray *subscriptions);

/* Numbers an entry, and passes it to the listener. */
void store_announce(Store *store, Entry *entry);
