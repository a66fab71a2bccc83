#include "model/store/selector_index.h"

#include "model/store/store_private.h"
#include "model/types/token.h"
#include "util/each.h"

#define INDEX_SELECTS "selects"             /* By the whole selector. */
#define INDEX_SELECTOR_KEYS "selector-keys" /* By the first key of a combination. */

/* A combination of label keys, held as a selector that has them. */
typedef struct {
    Object meta;
    Fields *selector;
} SelectorKeys;

/* Joins the selector's keys with their values in `labels`. Returns NULL if a key is absent. Masked
 * values are left out, because the tokens of two runs differ even for equal values. */
static char *selector_text(const Fields *selector, const Fields *labels)
{
    g_autoptr(GString) text = g_string_new(NULL);
    EACH_FIELD (field, selector) {
        const char *value = fields_get(labels, field->path);
        if (!value)
            return NULL;
        g_string_append(g_string_append(text, field->path), token_find(value) ? "" : value);
    }
    return g_string_free(g_steal_pointer(&text), FALSE);
}

char *selector_index_key(const char *namespace, const Fields *selector)
{
    g_autofree char *name = selector_text(selector, selector);
    return index_key(INDEX_SELECTS, namespace, name);
}

static bool has_same_keys(const Fields *one, const Fields *other)
{
    for (guint i = 0; i < one->len && i < other->len; i++)
        if (fields_at(one, i)->path != fields_at(other, i)->path)
            return false;
    return one->len == other->len;
}

static void selector_keys_clear(gpointer data)
{
    fields_unref(((SelectorKeys *)data)->selector);
}

void selector_index_add(Store *store, Object *object, const Fields *selector)
{
    const char *namespace = object->namespace, *first = fields_at(selector, 0)->path;
    store_add_key(store, object, selector_index_key(namespace, selector));
    EACH (const SelectorKeys, keys, store_read(store, NULL, INDEX_SELECTOR_KEYS, namespace, first))
        if (has_same_keys(keys->selector, selector))
            return;
    SelectorKeys *keys = object_new(
        sizeof *keys, NULL, index_key(INDEX_SELECTOR_KEYS, namespace, first), selector_keys_clear);
    keys->selector = fields_ref(selector);
    g_ptr_array_add(store->selector_keys, keys);
    store_index(store, &keys->meta);
}

void selector_index_find(Store *store, Subscriber *subscriber, const char *namespace,
                         const Fields *template, GPtrArray *found)
{
    EACH_FIELD_WITH_PREFIX (label, template, "labels[") {
        EACH (const SelectorKeys, keys,
              store_read(store, subscriber, INDEX_SELECTOR_KEYS, namespace, label->path)) {
            g_autofree char *name = selector_text(keys->selector, template);
            EACH (Object, object,
                  name ? store_read(store, subscriber, INDEX_SELECTS, namespace, name) : NULL)
                if (!g_ptr_array_find(found, object, NULL))
                    g_ptr_array_add(found, object);
        }
    }
}
