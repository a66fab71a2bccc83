/* Cuts the members nobody needs out of JSON text, before the cost of parsing them is paid.
 *
 *   metadata{name,annotations{*,-example.com/big}},spec{containers{name,image}},status
 *
 * A bare name keeps the whole member, and braces descend into it. Arrays are transparent. `*` keeps
 * the members not named, and `-name` drops one of those. A name is anything but braces, commas and
 * white space; white space around names is ignored. */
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

/* Prunes and parses the text of one object; release the result with json_object_put().
 * metadata.resourceVersion is always kept, and everything if `projection` is NULL. Fails with
 * KUBE_ERROR_LIMIT or KUBE_ERROR_SERVER. */
json_object *kube_projection_parse(const KubeProjection *projection, const char *text,
                                   size_t length, GError **error);
