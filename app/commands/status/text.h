/* The table and the details that `status` prints. */
#pragma once

#include "app/commands/commands.h"
#include "app/commands/status/rows.h"

void status_print_text(const Invocation *invocation, const GPtrArray *parts);
