/* Objects lie on shelves, by what they belong to. A workload finds its objects by reading shelves,
 * and is looked at again when one of those changes. So the order in which watches deliver does
 * not matter, and an event costs work for its own workloads only.
 *
 * A shelf's key is a relation and a name: index_key("owned", NULL, uid). */
#pragma once

#include "model/store/object.h"
#include "model/store/source.h"
#include "model/types/timeline_entry.h"

/* Something that reads from the store, and is queued when what it read changes. It is embedded in
 * a larger struct, which the two functions know. */
typedef struct Subscriber Subscriber;
struct Subscriber {
    const char *uid;
    const char *namespace;
    void (*add_entry)(Subscriber *subscriber, const Entry *entry);
    void (*free)(Subscriber *subscriber);
    /* The rest is the store's. */
    GPtrArray *subscriptions;
    bool dirty;
    GList queue_link;
};

typedef struct {
    const Actors *actors;
    gint64 grace;        /* Seconds that a passing state may last before it is a finding. */
    const char *context; /* For suggested commands; NULL leaves --context out. */
} ModelOptions;

#define INDEX_OWNED "owned"   /* By the owner's uid: revisions and pods. */
#define INDEX_EVENTS "events" /* By the uid of the object they are about. */

/* `namespace` may be NULL. Objects found by name lie at index_key(plural, namespace, name). */
char *index_key(const char *relation, const char *namespace, const char *name);

Store *store_new(const ModelOptions *options);
void store_free(Store *store);
const ModelOptions *store_options(const Store *store);

/* The objects on a shelf, in no order; valid until the next observation. With `subscriber` NULL,
 * nobody is told of later changes. */
const GPtrArray *store_read(Store *store, Subscriber *subscriber, const char *relation,
                            const char *namespace, const char *name);

/* Also puts an object on the shelf of `key`, which it takes. For use in Resource.update. */
void store_add_key(Store *store, Object *object, char *key);

/* The workloads that read the object's first shelf; one may be there several times. */
const GList *store_subscribers(const Object *object);

/* Puts a copy of `entry` on the timeline of each workload that reads the shelf of `about`. */
void store_publish(Store *store, const Object *about, const Entry *entry);

/* Keeps a deleted object for as long as a workload reads its shelf, so that one made again under
 * its name can ask for it. */
void store_keep_tombstone(Object *object, Time when);
gpointer store_tombstone(const Object *successor, Time *when);

/* The source that covers a namespace, or NULL. */
const Source *store_source(const Store *store, const Resource *resource, const char *namespace);
/* Whether an object that is not here can be taken not to exist. */
bool store_knows(const Store *store, const Resource *resource, const char *namespace);
