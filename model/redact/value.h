/* The redaction rules for single values, which redact.c applies as it walks an object. A free-form
 * value is hidden unless it is known to be harmless. Each function appends to `out` what may be
 * kept of `value`; `key` is the value's name. */
#pragma once

#include "model/redact/redact.h"

/* Keeps the value, but replaces each digest in it with a token. */
void append_plain(const Redactor *redactor, GString *out, const char *value);
/* Replaces the value with a token that is never revealed. */
void append_whole(const Redactor *redactor, GString *out, const char *key, const char *value);
/* Replaces the value with a token that the dashboard can reveal, unless it contains a digest. */
void append_hidden(const Redactor *redactor, GString *out, const char *key, const char *value);
/* Keeps a harmless value, and hides any other. */
void append_setting(const Redactor *redactor, GString *out, const char *key, const char *value);

void append_label(const Redactor *redactor, GString *out, const char *key, const char *value);
void append_annotation(const Redactor *redactor, GString *out, const char *key, const char *value);
void append_variable(const Redactor *redactor, GString *out, const char *name, const char *value);
/* Keeps a URL's path, and applies append_setting() to each value in its query. */
void append_path(const Redactor *redactor, GString *out, const char *key, const char *value);
