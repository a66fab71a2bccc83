/* Carries a round trip over a WebSocket, with libwebsockets. The messages' bytes are joined into
 * one stream. */
#pragma once

#include "kubeclient/transport/round_trip.h"

/* Returns why libwebsockets cannot reach this cluster, or NULL if it can. */
const char *kube_websocket_obstacle(const KubeCluster *cluster);

/* Connects to client->address. */
void kube_websocket_open(KubeRoundTrip *round_trip);
