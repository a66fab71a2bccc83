/* How `wait` ends: why it timed out, the last logs, the summary and the result. */
#pragma once

#include "app/commands/wait/targets.h"

#include <stdio.h>

/* Also appends the summary to `file`, unless that is NULL. Returns the exit code. */
ExitCode result_print(Wait *wait, FILE *file);
