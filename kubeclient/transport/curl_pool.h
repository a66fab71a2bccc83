/* A set of libcurl connections, driven by the main loop. Dropping the last reference closes them,
 * which is the only way to make libcurl forget a dead one. */
#pragma once

#include <curl/curl.h>
#include <glib.h>
#include <stdbool.h>

/* The network's work yields to keys and timers, and takes turns with drawing. */
#define KUBE_PRIORITY G_PRIORITY_DEFAULT_IDLE

/* Neither may add or remove a handle. */
typedef struct {
    /* While true, nothing more is read: memory stays bounded, and TCP slows the server down. */
    bool (*congested)(void *data);
    /* `owner` is the handle's CURLOPT_PRIVATE. */
    void (*done)(void *owner, CURLcode result);
    void *data;
} KubePoolHandler;

typedef struct KubePool KubePool;

KubePool *kube_pool_new(KubePoolHandler handler);
void kube_pool_unref(KubePool *pool);

/* Whether one more handle still fits in a single HTTP/2 connection. */
bool kube_pool_has_room(const KubePool *pool);

/* A handle holds a reference, from here until it is removed. */
void kube_pool_add(KubePool *pool, CURL *handle);
void kube_pool_remove(KubePool *pool, CURL *handle);
