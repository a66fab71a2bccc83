/* Reads members of a JSON tree that may be missing, or of the wrong type. */
#pragma once

#include <glib.h>
#include <json.h>

typedef json_object KubeJson;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KubeJson, json_object_put)

/* NULL unless `object` is an object that has the member. */
json_object *kube_json_get(json_object *object, const char *key);
/* NULL unless the member is a string or a number, and not empty. */
const char *kube_json_text(json_object *object, const char *key);
/* 0 unless `array` is an array. */
size_t kube_json_length(json_object *array);
/* Adds a string member, unless `text` is NULL. */
void kube_json_set_text(json_object *object, const char *key, const char *text);
