/* -l, in kubectl's syntax. It is matched here and not by the server, because a workload's pods,
 * Events and second controller need not bear its labels. */
#pragma once

#include "model/redact/redact.h"
#include "model/types/fields.h"

typedef struct Selector Selector;

/* NULL `text` selects everything. Fails with APP_ERROR_USAGE. */
Selector *selector_new(const char *text, const Redactor *redactor, GError **error);
void selector_free(Selector *selector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selector, selector_free)

/* `labels` holds labels[KEY]. */
bool selector_matches(const Selector *selector, const Fields *labels);

/* Whether it asks for a value that cleaning masks, which no recording can be searched for. */
bool selector_is_masked(const Selector *selector);
