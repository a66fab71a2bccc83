/* Interned, reference-counted strings. Equal strings share one copy, which saves memory and lets
 * callers compare pointers. Every function here accepts NULL, and is for the main thread only.
 *
 * GRefString does the same, but takes a lock on each call, and a 32-byte header for each string. */
#pragma once

#include <glib.h>

char *intern_new(const char *text);
char *intern_ref(char *text);
void intern_unref(char *text);
