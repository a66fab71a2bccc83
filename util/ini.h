/* Reads files of [sections] and `key = value` lines. GKeyFile is not used, since it reports no
 * line numbers, and reads neither a byte-order mark nor UTF-16. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { INI_MAX_SIZE = 256 * 1024 };

/* `section` and `key` are in lower case, and all strings are trimmed. On a section's own line,
 * `key` and `value` are NULL. Before the first section, `section` is "". */
typedef struct {
    int number;
    const char *section;
    const char *key;
    const char *value;
} IniLine;

typedef bool (*IniFunc)(const IniLine *line, gpointer data, GError **error);

/* Calls `each` for every line but blank ones and those that start with # or ;. Stops at the first
 * error, whose message then starts with "PATH:LINE: ". */
bool ini_parse(const char *path, const char *bytes, gsize size, IniFunc each, gpointer data,
               GError **error);
bool ini_read(const char *path, IniFunc each, gpointer data, GError **error);

/* Sets `error` to say that `word` is an unknown `what`, and to suggest the nearest of the
 * NULL-terminated `valid`. Returns false. */
bool ini_reject(const char *what, const char *word, const char *const *valid, GError **error);
