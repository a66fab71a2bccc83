/* A libwebsockets context, shared by WebSockets that have the same credentials: each context takes
 * descriptors of its own. */
#pragma once

#include "kubeclient/transport/client_private.h"

#include <libwebsockets.h>

/* A reference to the client's newest pool, or to a new one if that is full or out of date. The
 * client must outlive it. `protocols` must be the same every time. */
KubeWebSocketPool *kube_websocket_pool_join(KubeClient *client,
                                            const struct lws_protocols *protocols, GError **error);
void kube_websocket_pool_leave(KubeWebSocketPool *pool);

struct lws_context *kube_websocket_pool_context(const KubeWebSocketPool *pool);
