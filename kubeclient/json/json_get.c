#include "kubeclient/json/json_get.h"

json_object *kube_json_get(json_object *object, const char *key)
{
    json_object *member = NULL;
    json_object_object_get_ex(object, key, &member);
    return member;
}

const char *kube_json_text(json_object *object, const char *key)
{
    json_object *member = kube_json_get(object, key);
    json_type type = json_object_get_type(member);
    if (type != json_type_string && type != json_type_int && type != json_type_double)
        return NULL;
    const char *text = json_object_get_string(member);
    return *text ? text : NULL;
}

size_t kube_json_length(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

void kube_json_set_text(json_object *object, const char *key, const char *text)
{
    if (text)
        json_object_object_add(object, key, json_object_new_string(text));
}
