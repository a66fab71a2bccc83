/* Recognises Git commits in labels, annotations and image tags. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { COMMIT_SHORT = 7 }; /* How many digits people are shown. */

/* Whether a label or annotation is one in which tools note a commit, and `value` looks like one. */
bool commit_is_field(const char *key, const char *value);

/* The commit within a tag or a revision such as "1.4-g9c41d07" or "main@sha1:9c41d07…"; or NULL.
 * `text` may be NULL. */
char *commit_within(const char *text);

/* The tag of "registry:5000/web:1.4@sha256:…", or NULL if it has none. `image` may be NULL. */
char *image_tag(const char *image);
