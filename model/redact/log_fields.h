/* Reads a structured log line, in JSON or logfmt. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* No member is NULL. `message` and `error` may hold several lines, and any control character. */
typedef struct {
    char *level; /* In capitals. */
    char *message;
    char *error;
    char *others; /* The remaining fields, each as ` key="value"`. */
} LogFields;

/* Returns false, and sets nothing, if `line` is plain text. `line` must be valid UTF-8. */
bool log_fields_read(const char *line, LogFields *fields);
void log_fields_clear(LogFields *fields);
