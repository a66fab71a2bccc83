/* A set of libcurl connections, driven by the main loop. Dropping the last reference closes them,
 * which is the only way to make libcurl discard a dead connection. */
#pragma once

#include <curl/curl.h>
#include <glib.h>
#include <stdbool.h>

/* Network sources run at a lower priority than keys and timers, and at the same priority as
 * drawing. */
#define KUBE_PRIORITY G_PRIORITY_DEFAULT_IDLE

/* These callbacks must not add or remove a handle. */
typedef struct {
    /* While this returns true the pool reads nothing, so memory stays bounded and TCP slows the
     * server down. */
    bool (*congested)(void *data);
    /* `owner` is the handle's CURLOPT_PRIVATE. */
    void (*done)(void *owner, CURLcode result);
    void *data;
} KubeCurlPoolHandler;

typedef struct KubeCurlPool KubeCurlPool;

KubeCurlPool *kube_curl_pool_new(KubeCurlPoolHandler handler);
void kube_curl_pool_unref(KubeCurlPool *pool);

/* Whether one more handle still fits in a single HTTP/2 connection. */
bool kube_curl_pool_has_room(const KubeCurlPool *pool);

/* Each handle holds a reference to the pool until it is removed. */
void kube_curl_pool_add(KubeCurlPool *pool, CURL *handle);
void kube_curl_pool_remove(KubeCurlPool *pool, CURL *handle);
