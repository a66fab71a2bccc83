/* A libwebsockets context, shared by the WebSockets that have the same credentials, because each
 * context uses several file descriptors. */
#pragma once

#include "kubeclient/transport/client_private.h"

#include <libwebsockets.h>

/* Returns a reference to the client's newest pool, or to a new pool if that one is full or has old
 * credentials. The client must outlive the pool. `protocols` must be the same in every call. */
KubeWebSocketPool *kube_websocket_pool_join(KubeClient *client,
                                            const struct lws_protocols *protocols, GError **error);
void kube_websocket_pool_leave(KubeWebSocketPool *pool);

struct lws_context *kube_websocket_pool_context(const KubeWebSocketPool *pool);
