/* Chooses the proxy by Go's rules, as kubectl does. libcurl and libwebsockets are given the result,
 * so that their own rules never apply. */
#pragma once

#include "kubeclient/config/rest_config.h"

/* Fills `proxy` from proxy-url, or else from the environment. Leaves it unset for a direct
 * connection. */
bool kube_proxy_choose(const KubeCluster *cluster, KubeProxy *proxy, GError **error);
void kube_proxy_clear(KubeProxy *proxy);
