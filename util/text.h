/* Text for people: made safe for a terminal or a shell, and times in few characters. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whole Unix seconds on the API server's clock; 0 is "not known". */
typedef gint64 Time;

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

/* One line of valid UTF-8: line breaks and tabs become spaces, and control characters, direction
 * overrides and broken bytes become U+FFFD. A negative `length` means "up to the NUL". */
char *text_clean(const char *text, gssize length);
bool text_is_clean(const char *text, gsize length);

/* For an error message, which may quote a whole Secret: cleans it, and cuts embedded objects,
 * rejected values, quoted commands, a hook's output, credentials and digests. */
char *text_scrub(const char *text);

/* One line of free text with "[hidden]" for the logins in URLs, the values in queries, bearer
 * tokens, and the values of keys such as "password". It takes linear time. */
char *text_hide_credentials(const char *text);

/* How surely a key's name says that its value is a secret. */
typedef enum { SECRECY_NONE, SECRECY_POSSIBLE, SECRECY_LIKELY, SECRECY_CERTAIN } Secrecy;

Secrecy text_key_secrecy(const char *key, gsize length);

/* Whether a value is plainly no secret: a number, duration, size, date, boolean or log level, or a
 * list of them. Under a `name` such as "--pin", only a boolean is. */
bool text_is_harmless(const char *name, const char *value);

/* The length of the digest that starts at `at` within `text`, or 0. An image's is not counted. */
gsize text_digest_at(const char *text, const char *at);

/* `word` as one argument of a suggested command, in quotes only if it needs them. */
char *text_shell_word(const char *word);

/* At most `characters` long, ending in an ellipsis if it was cut. */
char *text_shorten(const char *text, glong characters);

/* "12s", "6m", "3h", "40d". Returned by value, so text_span(n).text can be an argument. */
typedef struct {
    char text[24];
} TextSpan;

TextSpan text_span(gint64 seconds);

/* "s" unless `count` is 1. */
const char *text_plural(gint64 count);

/* Whether `word` is one of the space-separated `words`, which may be NULL. */
bool text_among(const char *word, const char *words);

/* Appends to a list, after `separator` unless the list is empty. */
void text_list(GString *list, const char *separator, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* For g_ptr_array_sort() on an array of strings. */
int text_compare(gconstpointer one, gconstpointer other);
