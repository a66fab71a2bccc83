/* --help, and the wording that the manual shares with it. */
#pragma once

#include "app/cli/command.h"

void help_print(const char *program, const Command *command);

/* "status [NAME]" */
char *help_usage(const Command *command);
/* "-n, --namespace NAMESPACES" */
char *help_flag_form(const Flag *flag);
/* The flag's help text, with its default. */
char *help_flag_text(const Flag *flag);

/* By ExitCode; NULL past the last. */
const char *help_exit_code(guint code);
