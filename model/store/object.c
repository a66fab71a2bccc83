#include "model/store/object.h"

#include "model/store/store.h"
#include "model/types/manifest.h"
#include "util/intern.h"
#include "util/json_path.h"

static const char *text_or_empty(json_object *metadata, const char *name)
{
    const char *text = lookup_text(metadata, name);
    return text ? text : "";
}

gpointer object_new(gsize size, json_object *redacted, char *key, GDestroyNotify clear)
{
    json_object *metadata = lookup(redacted, "metadata");
    Object *object = g_malloc0(size);
    object->namespace = intern_new(text_or_empty(metadata, "namespace"));
    object->name = g_strdup(text_or_empty(metadata, "name"));
    object->uid = g_strdup(text_or_empty(metadata, "uid"));
    object->created = lookup_time(metadata, "creationTimestamp");
    object->key = key;
    object->references = 1;
    object->clear = clear;
    return object;
}

gpointer object_ref(gpointer object)
{
    if (object)
        ((Object *)object)->references++;
    return object;
}

static void object_free(Object *object)
{
    if (object->clear)
        object->clear(object);
    intern_unref(object->namespace);
    g_free(object->name);
    g_free(object->uid);
    intern_unref(object->release);
    g_clear_pointer(&object->manifest, manifest_free);
    g_free(object->key);
    for (Slot *slot = object->slot.next, *next; slot; slot = next) {
        next = slot->next;
        g_free(slot);
    }
    g_free(object);
}

void object_unref(gpointer object)
{
    if (object && !--((Object *)object)->references)
        object_free(object);
}

char *object_key_by_name(const Resource *resource, json_object *redacted)
{
    json_object *metadata = lookup(redacted, "metadata");
    return index_key(resource->plural, text_or_empty(metadata, "namespace"),
                     text_or_empty(metadata, "name"));
}

json_object *object_owner(json_object *redacted)
{
    EACH_ITEM (owner, lookup(redacted, "metadata.ownerReferences"))
        if (lookup_bool(owner, "controller"))
            return owner;
    return NULL;
}

int object_compare(gconstpointer one, gconstpointer other)
{
    return g_strcmp0((*(Object *const *)one)->name, (*(Object *const *)other)->name);
}
