/* Loops over a GPtrArray, which may be NULL and must hold no NULL. */
#pragma once

#include <glib.h>

static inline gpointer each_at(const GPtrArray *array, guint index)
{
    return array && index < array->len ? array->pdata[index] : NULL;
}

static inline gpointer each_last(const GPtrArray *array)
{
    return array ? each_at(array, array->len - 1) : NULL;
}

/* `array` is evaluated once. The outer loops only declare variables, and run once; `break` and
 * `continue` work as usual. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments form a declaration.
#define EACH_ONCE(item, array)                                                                     \
    for (const GPtrArray *item##_all = (array); item##_all; item##_all = NULL)

#define EACH(Type, item, array)                                                                    \
    EACH_ONCE(item, array)                                                                         \
    for (guint item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                    \
        for (Type * item; (item = each_at(item##_all, item##_index)); item##_index++)

#define EACH_REVERSED(Type, item, array)                                                           \
    EACH_ONCE(item, array)                                                                         \
    for (guint item##_index = item##_all->len - 1, item##_once = 1; item##_once; item##_once = 0)  \
        for (Type * item; (item = each_at(item##_all, item##_index)); item##_index--)
// NOLINTEND(bugprone-macro-parentheses)
