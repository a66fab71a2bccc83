/* Bytes that have arrived and wait for their turn. They stay compressed until then, so that one
 * read from the network can never become more work than fits in a turn of the main loop. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct KubeRecvBuffer KubeRecvBuffer;

KubeRecvBuffer *kube_recv_buffer_new(void);
void kube_recv_buffer_free(KubeRecvBuffer *buffer);

/* Before the first bytes are put in. */
void kube_recv_buffer_expect_gzip(KubeRecvBuffer *buffer);
void kube_recv_buffer_put(KubeRecvBuffer *buffer, const void *bytes, size_t length);

/* How much waits; 0 exactly when there is nothing to take. */
size_t kube_recv_buffer_backlog(const KubeRecvBuffer *buffer);
/* The next few kilobytes, possibly none. NULL if the compression is damaged. */
GBytes *kube_recv_buffer_take(KubeRecvBuffer *buffer, GError **error);
