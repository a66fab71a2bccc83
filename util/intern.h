/* Interned, counted strings: the thousands of objects that say the same thing keep one copy, and
 * two of them are equal exactly when their pointers are. All of these accept NULL. */
#pragma once

#include <glib.h>

static inline char *intern_new(const char *text)
{
    return text ? g_ref_string_new_intern(text) : NULL;
}

static inline char *intern_ref(char *text)
{
    return text ? g_ref_string_acquire(text) : NULL;
}

static inline void intern_unref(char *text)
{
    if (text)
        g_ref_string_release(text);
}
