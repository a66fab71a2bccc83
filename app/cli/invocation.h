/* From the words on the command line to an exit code. */
#pragma once

#include "app/cli/command.h"

/* Reads and checks `argv`, but not the settings. Clear the invocation in either case. */
bool invocation_parse(Invocation *invocation, char **argv, GError **error);
void invocation_clear(Invocation *invocation);

ExitCode invocation_run(char **argv);
