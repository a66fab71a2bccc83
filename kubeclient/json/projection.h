/* A projection names the members of a JSON object to keep. The others are skipped without being
 * parsed, which saves time and memory.
 *
 *   metadata{name,annotations{*,-example.com/big}},spec{containers{name,image}},status
 *
 * A bare name keeps the whole member, and braces select within it; on an array they apply to each
 * item. `*` keeps the members not named, and `-name` drops one of those. A name is anything but
 * braces, commas and white space. White space around names is ignored. */
#pragma once

#include <glib.h>
#include <json.h>

#define KUBE_MAX_OBJECT_BYTES ((size_t)16 * 1024 * 1024)
#define KUBE_MAX_NESTING 256

typedef struct KubeProjection KubeProjection;

/* Fails with KUBE_ERROR_CONFIG on bad notation. NULL keeps everything. */
KubeProjection *kube_projection_new(const char *notation, GError **error);
void kube_projection_free(KubeProjection *projection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KubeProjection, kube_projection_free)

/* Parses the text of one object through the projection; release the result with json_object_put().
 * metadata.resourceVersion is always kept, and everything is if `projection` is NULL. Fails with
 * KUBE_ERROR_LIMIT or KUBE_ERROR_SERVER. */
json_object *kube_projection_parse(const KubeProjection *projection, const char *text,
                                   size_t length, GError **error);
