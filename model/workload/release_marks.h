/* Finds a workload's release from its labels and annotations. */
#pragma once

#include "model/workload/workload.h"

/* Sets Workload.release and Workload.gitops. Call it after the Helm revisions are gathered. */
void release_marks_gather(Workload *workload);

/* Whether the tool of the workload's release made this revision. */
bool release_made_revision(const Workload *workload, const RevisionRecord *record);
