/* `status -o json` */
#pragma once

#include "app/commands/status/rows.h"

/* `sessions` also has the contexts that did not answer. */
void status_print_json(const GPtrArray *sessions, const GPtrArray *parts);
