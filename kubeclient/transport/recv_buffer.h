/* Bytes that have arrived and wait for their turn. They stay compressed until then, so that one
 * read from the network can never become more work than fits in a turn of the main loop. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct KubeInbox KubeInbox;

KubeInbox *kube_inbox_new(void);
void kube_inbox_free(KubeInbox *inbox);

/* Before the first bytes are put in. */
void kube_inbox_expect_gzip(KubeInbox *inbox);
void kube_inbox_put(KubeInbox *inbox, const void *bytes, size_t length);

/* How much waits; 0 exactly when there is nothing to take. */
size_t kube_inbox_backlog(const KubeInbox *inbox);
/* The next few kilobytes, possibly none. NULL if the compression is damaged. */
GBytes *kube_inbox_take(KubeInbox *inbox, GError **error);
