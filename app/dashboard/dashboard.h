/* Joins the screen to a session: gives the screen a snapshot to draw, and carries out its intents.
 */
#pragma once

#include "app/cli/invocation.h"
#include "app/common/interrupt.h"

/* Shows `sessions`, which have not started to run, until the user quits. `name` is the NAME to
 * open, or NULL. `interrupt` tells of a signal that came before the screen was up. The caller
 * checks that there is a terminal, and frees the sessions. */
ExitCode dashboard_run(const Invocation *invocation, const GPtrArray *sessions, const char *name,
                       const Interrupt *interrupt);
