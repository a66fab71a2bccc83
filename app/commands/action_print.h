/* An action's preview and result, as a command prints them. */
#pragma once

#include <stdio.h>

#include "model/actions/preview.h"

/* Without the refusal, which is an error message. */
void action_print_text(FILE *out, const Preview *preview, Time now);

/* One object, on standard output. `message` may be NULL. */
void action_print_json(const Preview *preview, const char *result, const char *hand_back,
                       const char *message);
