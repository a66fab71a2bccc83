/* Finds the objects whose label selector matches a pod template, without trying each object.
 *
 * An object is indexed by its whole selector. The index also records which combinations of label
 * keys the selectors of a namespace use. A template needs one look-up for each combination that it
 * has, however many selectors share some of its labels. */
#pragma once

#include "model/store/store.h"
#include "model/types/fields.h"

/* The index key for a sorted selector that is not empty. */
char *selector_index_key(const char *namespace, const Fields *selector);

/* Indexes `object` by `selector`. For use in Resource.update. */
void selector_index_add(Store *store, Object *object, const Fields *selector);

/* Adds to `found`, without duplicates, each object whose selector matches the template's fields. */
void selector_index_find(Store *store, Subscriber *subscriber, const char *namespace,
                         const Fields *template, GPtrArray *found);
