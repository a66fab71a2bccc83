/* The inside of a KubeClient: what all of its transfers share. */
#pragma once

#include "kubeclient/auth/credentials.h"
#include "kubeclient/transport/clock.h"
#include "kubeclient/transport/curl_pool.h"

typedef struct KubeWebSocketPool KubeWebSocketPool;

struct KubeClient {
    KubeConfig *config;
    KubeClientOptions options;
    char *user_agent;
    char *authority; /* the cluster's, less what is not a certificate */
    KubeCredentials credentials;

    GPtrArray *pools;                  /* those open to new exchanges */
    KubeWebSocketPool *websocket_pool; /* the newest; its WebSockets own it */
    GQueue round_trips;
    GQueue transfers;
    GQueue watches;
    guint pump;

    guint ticker;
    gint64 ticked;      /* real time */
    GHashTable *probes; /* KubeCurlPool to the KubeRoundTrip that tests its connection */

    bool multiplexed; /* the last reply came over HTTP/2 */
    char *address;    /* the IP address, the server's or the proxy's, that last answered */
    bool located;     /* and no WebSocket has failed since */
    KubeClock clock;
    GHashTable *warnings;
};

KubeClient *kube_client_ref(KubeClient *client);
void kube_client_unref(KubeClient *client);

void kube_client_log(const KubeClient *client, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The value of a Warning header. */
void kube_client_note_warning(KubeClient *client, const char *value);
/* Later exchanges get new connections; the old ones close with their last exchange. */
void kube_client_retire_pools(KubeClient *client);
