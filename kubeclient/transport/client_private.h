/* The members of a KubeClient, which all of its transfers share. */
#pragma once

#include "kubeclient/auth/credentials.h"
#include "kubeclient/transport/clock.h"
#include "kubeclient/transport/curl_pool.h"

typedef struct KubeWebSocketPool KubeWebSocketPool;

struct KubeClient {
    KubeConfig *config;
    KubeClientOptions options;
    char *user_agent;
    char *authority; /* the cluster's CA bundle, without damaged blocks */
    KubeCredentials credentials;

    GPtrArray *pools;                  /* the pools that take new round trips */
    KubeWebSocketPool *websocket_pool; /* the newest; its WebSockets own it */
    GQueue round_trips;
    size_t http_backlog; /* bytes received by the round trips that are not WebSockets */
    GQueue transfers;
    GQueue watches;
    guint transfer_source;

    guint ticker;
    gint64 ticked;      /* the real time of the last keepalive tick */
    GHashTable *probes; /* KubeCurlPool to the KubeRoundTrip that tests its connection */

    bool multiplexed;   /* the last reply came over HTTP/2 */
    char *address;      /* the IP address, the server's or the proxy's, that last answered */
    bool address_works; /* no WebSocket to `address` has failed since it answered */
    KubeClock clock;
    GHashTable *warnings;
};

KubeClient *kube_client_ref(KubeClient *client);
void kube_client_unref(KubeClient *client);

void kube_client_log(const KubeClient *client, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Passes each text in a Warning header to the `warning` callback, unless it was passed before. */
void kube_client_note_warning(KubeClient *client, const char *value);
/* Makes later round trips use new connections. An old connection closes when its last round trip
 * ends. */
void kube_client_retire_pools(KubeClient *client);
