/* What a command could not read, so that a partial answer never passes for a whole one. */
#pragma once

#include "app/session.h"

/* A sentence for the recording, if it is one, and one for the sources that are stale, one for
 * the forbidden ones, and one for those that are off. */
GPtrArray *sources_notes(const Session *session, const Settings *settings);

/* Prints them to standard error. */
void sources_print_notes(const Session *session, const Settings *settings);

/* Whether the server failed to give some source; with `only_workloads`, one of workloads. */
bool sources_failed(const Session *session, bool only_workloads);
