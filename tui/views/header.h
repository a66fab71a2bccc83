/* Where we are looking, and whether what shows can be believed. */
#pragma once

#include "tui/context.h"

/* Takes its lines off the top of `screen`. */
void header_draw(Ui *ui, Box *screen);

/* The resources with a source in this state: "secrets, events"; NULL if there are none. */
char *header_sources(const Ui *ui, SourceState state, bool only_workloads);
/* The message of the first such source, or NULL. */
const char *header_reason(const Ui *ui, SourceState state);
