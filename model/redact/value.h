/* The rules for one value, which clean.c applies as it walks an object. Each appends to `out` what
 * may be kept of `value`; `key` is the name that the value stands under. */
#pragma once

#include "model/redact/redact.h"

/* The value, with a token for each digest in it. */
void append_plain(const Redactor *redactor, GString *out, const char *value);
/* One token, which is never revealed. */
void append_whole(const Redactor *redactor, GString *out, const char *key, const char *value);
/* One token, which the dashboard can reveal unless the value holds a digest. */
void append_hidden(const Redactor *redactor, GString *out, const char *key, const char *value);
/* The value if it is plainly harmless; otherwise it is hidden. */
void append_setting(const Redactor *redactor, GString *out, const char *key, const char *value);

void append_label(const Redactor *redactor, GString *out, const char *key, const char *value);
void append_annotation(const Redactor *redactor, GString *out, const char *key, const char *value);
void append_variable(const Redactor *redactor, GString *out, const char *name, const char *value);
/* A path stays, and the values in its query are settings. */
void append_path(const Redactor *redactor, GString *out, const char *key, const char *value);

/* `before` is the preceding argument, for `--password VALUE`. */
void append_argument(const Redactor *redactor, GString *out, const char *before, const char *value);
/* The first item of a command. */
void append_program(const Redactor *redactor, GString *out, const char *before, const char *value);
void append_change_cause(const Redactor *redactor, GString *out, const char *value);
