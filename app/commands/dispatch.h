/* Runs the command that the command line names. */
#pragma once

#include "app/common/error.h"

ExitCode dispatch_command_line(char **argv);
