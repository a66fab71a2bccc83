/* The table with which `wait` ends, as text, JSON and Markdown. */
#pragma once

#include "app/common/output.h"

/* The strings are borrowed. */
typedef struct {
    const char *title; /* "deployment/web", "release/shop" */
    const char *namespace;
    const char *version; /* Or NULL. */
    gint64 seconds;
    const char *verdict;
} SummaryRow;

/* `rows` holds SummaryRow. */
void summary_print(const GArray *rows);
json_object *summary_json(const GArray *rows);
/* `result` is the heading, and `error` may be NULL. */
char *summary_markdown(const GArray *rows, const char *result, const char *error);
