/* Reading JSON that may lack anything. A path is member names joined by dots; NULL is the root. */
#pragma once

#include <json-c/json.h>

#include "model/text.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* What is absent or of another type gives NULL, 0 or false. */
json_object *lookup(json_object *root, const char *path);
json_object *lookup_map(json_object *root, const char *path);
const char *lookup_text(json_object *root, const char *path);
gint64 lookup_long(json_object *root, const char *path); /* Also reads a number in a string. */
int lookup_int(json_object *root, const char *path);
bool lookup_bool(json_object *root, const char *path);
Time lookup_time(json_object *root, const char *path);

/* For a key with dots in it, such as an annotation's, in the map at `path`. */
const char *lookup_key(json_object *root, const char *path, const char *key);

/* The entry of status.conditions with this type. */
json_object *lookup_condition(json_object *root, const char *type);

/* The text as an interned GRefString, or NULL. */
char *lookup_shared(json_object *root, const char *path);

json_object *lookup_item(json_object *array, size_t index);

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared here.
#define EACH_ITEM(item, array)                                                                     \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                   \
        for (json_object *item##_all = (array), *item;                                             \
             (item = lookup_item(item##_all, item##_index)); item##_index++)
// NOLINTEND(bugprone-macro-parentheses)
