/* Reads the small files that configuration names. */
#pragma once

#include <glib.h>

#define KUBE_MAX_FILE_BYTES ((size_t)16 * 1024 * 1024)

/* Returns the contents of a file or pipe, NUL-terminated. `what` names the file's role in the
 * message of a KUBE_ERROR_CONFIG. `length` may be NULL. */
char *kube_file_read(const char *path, const char *what, size_t *length, GError **error);
