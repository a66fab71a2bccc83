/* Opens a CONNECT tunnel through an HTTP proxy, on a non-blocking socket. libwebsockets' own
 * CONNECT truncates long names and logins, and assumes that one read holds the whole reply. */
#pragma once

#include "kubeclient/config/rest_config.h"

typedef struct KubeTunnel KubeTunnel;

KubeTunnel *kube_tunnel_new(const KubeCluster *cluster);
void kube_tunnel_free(KubeTunnel *tunnel);

/* What the socket must be ready for, before the next kube_tunnel_advance(). */
GIOCondition kube_tunnel_condition(const KubeTunnel *tunnel);
/* Returns whether the tunnel is open. On failure, *error holds only the reason, for the caller to
 * put in a message. */
bool kube_tunnel_advance(KubeTunnel *tunnel, int socket, GError **error);
