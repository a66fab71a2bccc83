/* Decides whether a revision completed, failed or was backed out. */
#pragma once

#include "model/workload/workload.h"

/* The result of a revision, as far as there is evidence. */
RevisionResult revision_result(const Workload *workload, const Side *side,
                               const RevisionRecord *record);
const char *revision_result_name(RevisionResult result);
