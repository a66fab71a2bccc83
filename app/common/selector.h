/* Label selectors (-l), in kubectl's syntax. They are matched here and not by the server, because a
 * workload's pods, Events and canary primary need not have the workload's labels. */
#pragma once

#include "model/redact/redact.h"
#include "model/types/fields.h"

typedef struct Selector Selector;

/* NULL `text` selects everything. Fails with APP_ERROR_USAGE. */
Selector *selector_new(const char *text, const Redactor *redactor, GError **error);
void selector_free(Selector *selector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selector, selector_free)

bool selector_is_empty(const Selector *selector);

/* `labels` holds labels[KEY]. */
bool selector_matches(const Selector *selector, const Fields *labels);

/* Whether the selector has a value that redaction masks. Such a value cannot be matched in a
 * recording. */
bool selector_is_masked(const Selector *selector);
