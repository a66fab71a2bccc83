/* What serves, and why the rest does not. Each result is the caller's, and holds no token. */
#pragma once

#include "model/workload/workload.h"

/* Short sentences: which revisions serve, why ready and available differ, why new pods are not
 * ready, and the ready pods behind each Service. */
GPtrArray *view_serving(const Workload *workload);

/* One sentence on where knowledge of the past ends. */
char *view_horizon(const Workload *workload, Time now);

/* Why a pod is not ready, from its status or its Events; NULL if neither says. */
char *view_pod_reason(const Workload *workload, const Pod *pod);

/* Whether a Service that was meant for the workload selects no pods, however briefly so far. */
bool view_has_stray_service(const Workload *workload);
