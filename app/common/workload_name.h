/* NAME, as commands take it: "web", "deployment/web", "sts/db", "deployments.apps/web". */
#pragma once

#include "model/workload/workload.h"

/* Fails with APP_ERROR_USAGE on an unknown kind or an empty name. */
bool name_check(const char *name, GError **error);

/* A kind may be the edited controller's or the one that runs it, as in "canary/web". */
bool name_matches(const char *name, const Workload *workload);

/* Whether an object of `resource` could be what `name` means; with NULL, any workload at all. */
bool name_may_be(const char *name, const Resource *resource);

/* The one of `workloads` that `name` means. Fails with APP_ERROR_NOT_FOUND, and suggests the
 * nearest name; or with APP_ERROR_FAILED if it means several, and lists them. */
Workload *name_resolve(const GPtrArray *workloads, const char *name, GError **error);

/* "deployment/web" */
char *name_of(const Workload *workload);
