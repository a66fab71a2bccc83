/* Interned, reference-counted strings. Equal strings share one copy, which saves memory and lets
 * callers compare pointers. Every function here accepts NULL. */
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
