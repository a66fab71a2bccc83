/* An action's preview and result, as a command prints them. */
#pragma once

#include <stdio.h>

#include "model/actions/preview.h"

/* Prints the preview but not its refusal, which the caller reports as an error. */
void action_print_text(FILE *out, const Preview *preview, Time now);

/* Prints one JSON object to standard output. `message` may be NULL. */
void action_print_json(const Preview *preview, const char *result, const char *hand_back,
                       const char *message);
