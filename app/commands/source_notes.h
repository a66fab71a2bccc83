/* What a command could not read, so that a partial answer never passes for a whole one. */
#pragma once

#include "app/session/session.h"

/* A sentence for the recording, if it is one, and one for the sources that are stale, one for
 * the forbidden ones, and one for those that are off. */
GPtrArray *sources_notes(const Session *session, const Settings *settings);

/* Prints them to standard error. */
void sources_print_notes(const Session *session, const Settings *settings);

/* Whether the server failed to give some source; with `only_workloads`, one of workloads. */
bool sources_failed(const Session *session, bool only_workloads);

/* The kinds of workload that the role forbids, as "statefulsets, daemonsets"; or NULL. */
char *sources_unread_kinds(const Session *session);

/* These fail where a verdict would lack its evidence: a workload's pods and revisions, and for a
 * verdict on all workloads, the Deployments. Roles often leave out the rarer kinds on purpose. */
bool sources_check_evidence(const Workload *workload, GError **error);
bool sources_check_default_kind(const Session *session, GError **error);
