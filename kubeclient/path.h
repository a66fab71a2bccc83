/* Builds request paths. Names and values are escaped, so that they cannot change the URL's
 * structure. */
#pragma once

#include <glib.h>

/* Returns PREFIX[/namespaces/NAMESPACE]/PLURAL[/NAME[/SUBRESOURCE]]. `prefix` is "/api/v1" or
 * "/apis/GROUP/VERSION", and is the only part not escaped. The bracketed parts may be NULL. */
char *kube_path(const char *prefix, const char *namespace, const char *plural, const char *name,
                const char *subresource);

/* Replaces *path by one with key=value added to its query. A NULL or empty value adds nothing. */
void kube_path_add_query(char **path, const char *key, const char *value);
