/* Reports what a command could not read, so that a partial answer is not mistaken for a complete
 * one. */
#pragma once

#include "app/session/session.h"

/* Returns sentences: one if the session reads a recording, and one each for stale, forbidden and
 * disabled sources. */
GPtrArray *sources_notes(const Session *session, const Settings *settings);

/* Prints sources_notes() to standard error. */
void sources_print_notes(const Session *session, const Settings *settings);

/* Whether some source could not be listed because of a server error. `only_workloads` counts only
 * kinds of workload. */
bool sources_failed(const Session *session, bool only_workloads);

/* The kinds of workload that the role forbids, as "statefulsets, daemonsets"; or NULL. */
char *sources_unread_kinds(const Session *session);

/* These fail if the evidence for a verdict cannot be read: a workload's pods and revisions, or, for
 * a verdict on all workloads, the Deployments. Other kinds are not required, because roles often
 * omit them on purpose. */
bool sources_check_evidence(const Workload *workload, GError **error);
bool sources_check_default_kind(const Session *session, GError **error);
