/* Chooses the proxy by Go's rules, once, so that libcurl and libwebsockets apply none of theirs. */
#pragma once

#include "kubeclient/config/rest_config.h"

/* From proxy-url, else from the environment. Leaves `proxy` alone for a direct connection. */
bool kube_proxy_choose(const KubeCluster *cluster, KubeProxy *proxy, GError **error);
void kube_proxy_clear(KubeProxy *proxy);
