/* What the compact forms of all cluster objects start with. An update makes a new object. */
#pragma once

#include "model/types/resource.h"
#include "util/text.h"

typedef struct IndexBucket IndexBucket;
typedef struct Store Store;

/* An object's position on one shelf. */
typedef struct Slot {
    IndexBucket *bucket;
    guint position;
    struct Slot *next; /* For an object that is found under several keys. */
} Slot;

struct Object {
    const Resource *resource;
    char *namespace; /* Shared. */
    char *name;
    char *uid;
    Time created;

    /* The rest is the store's. */
    char *key; /* The key of the shelf it belongs on, until it is there; see store.h. */
    Slot slot;
    guint pass;
    int references;
    GDestroyNotify clear;
};

/* Allocates `size` zeroed bytes that start with an Object. Takes `key`. `clear` frees the
 * members that the larger struct adds. */
gpointer object_new(gsize size, struct json_object *redacted, char *key, GDestroyNotify clear);
gpointer object_ref(gpointer object);
void object_unref(gpointer object);

/* By name; for g_ptr_array_sort(). */
int object_compare(gconstpointer one, gconstpointer other);

/* The shelf of an object that is found by its name. */
char *object_key_by_name(const Resource *resource, struct json_object *redacted);

/* The controlling entry of metadata.ownerReferences, or NULL. */
struct json_object *object_owner(struct json_object *redacted);

/* One object's passage from one version to the next, for Resource.update. An object made again
 * under its old name is a deletion and then an addition. */
struct Update {
    Store *store;
    Object *before; /* NULL for an addition. */
    Object *after;  /* NULL for a deletion. */
    Time time;
    bool watched; /* It happened just now, and no version was skipped. */
    bool initial; /* It comes from the source's first list, and so is no news. */
};
