/* Cuts a list's items, or a watch's events, out of bytes that arrive in pieces of any size. It
 * holds one unfinished object at most, and takes linear time however the pieces fall. */
#pragma once

#include "kubeclient/json/projection.h"

#include <stdbool.h>

typedef enum { KUBE_FRAMING_LIST, KUBE_FRAMING_WATCH } KubeFraming;

typedef struct KubeFramer KubeFramer;

/* Borrows `projection`, which applies to each item, or to the `object` of each event but an ERROR.
 */
KubeFramer *kube_framer_new(KubeFraming framing, const KubeProjection *projection);
void kube_framer_free(KubeFramer *framer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KubeFramer, kube_framer_free)

void kube_framer_feed(KubeFramer *framer, const char *bytes, size_t length);

/* The next item or event, for the caller to release. NULL when more bytes are needed, or on an
 * error, after which the framer is of no further use. */
json_object *kube_framer_next(KubeFramer *framer, GError **error);

/* Whether the bytes may end here: after a whole list, or between events. */
bool kube_framer_finish(const KubeFramer *framer, GError **error);

/* The list's own metadata, or NULL. */
json_object *kube_framer_metadata(const KubeFramer *framer);
