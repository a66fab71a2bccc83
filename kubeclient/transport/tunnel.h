/* Asks an HTTP proxy for a tunnel to the cluster, on a socket that does not block. libwebsockets'
 * own CONNECT cuts long names and logins short, and takes the first read for the whole reply. */
#pragma once

#include "kubeclient/config/rest_config.h"

typedef struct KubeTunnel KubeTunnel;

KubeTunnel *kube_tunnel_new(const KubeCluster *cluster);
void kube_tunnel_free(KubeTunnel *tunnel);

/* What the socket must be ready for, before the next kube_tunnel_advance(). */
GIOCondition kube_tunnel_condition(const KubeTunnel *tunnel);
/* Returns whether the tunnel is open. If it never will be, *error gives the bare reason. */
bool kube_tunnel_advance(KubeTunnel *tunnel, int socket, GError **error);
