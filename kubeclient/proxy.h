/* Chooses the proxy by Go's rules, once, so that libcurl and libwebsockets apply none of theirs. */
#pragma once

#include "kubeclient/settings.h"

/* From proxy-url, else from the environment. *proxy is NULL for a direct connection; its user and
 * password stay percent-encoded. */
bool kube_proxy_choose(const KubeCluster *cluster, GUri **proxy, GError **error);
