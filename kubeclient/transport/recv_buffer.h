/* Holds received bytes until the transfer takes them. They are decompressed one piece at a time, so
 * that a single read from the network cannot keep the main loop busy for long. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct KubeRecvBuffer KubeRecvBuffer;

/* The buffer adds its waiting bytes to *total, which several may share; `total` may be NULL. */
KubeRecvBuffer *kube_recv_buffer_new(size_t *total);
void kube_recv_buffer_free(KubeRecvBuffer *buffer);

/* Marks the bytes as gzip. Call it before the first kube_recv_buffer_put(). */
void kube_recv_buffer_expect_gzip(KubeRecvBuffer *buffer);
void kube_recv_buffer_put(KubeRecvBuffer *buffer, const void *bytes, size_t length);

/* Returns about how many bytes are waiting; 0 exactly when there is nothing to take. */
size_t kube_recv_buffer_backlog(const KubeRecvBuffer *buffer);
/* Returns the next piece, which may be empty, or NULL if the compressed data is damaged. */
GBytes *kube_recv_buffer_take(KubeRecvBuffer *buffer, GError **error);
