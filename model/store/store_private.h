/* The side of the store that only the model's own machinery uses. */
#pragma once

#include "model/workload/workload.h"

struct Store {
    ModelOptions options;
    GHashTable *buckets;       /* Key → Shelf. */
    GPtrArray *sources;        /* Source */
    GHashTable *workloads;     /* Uid → Workload. */
    GQueue dirty;              /* Workload, through its `turn`. */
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

void store_mark(Store *store, Workload *workload);
void store_mark_all(Store *store, const char *namespace); /* NULL for every namespace. */
Workload *store_next_dirty(Store *store);

/* Ends readings taken from Workload.readings, and frees the array. */
void store_forget(Store *store, GPtrArray *subscriptions);

/* Numbers an entry, and passes it to the listener. */
void store_announce(Store *store, Entry *entry);
