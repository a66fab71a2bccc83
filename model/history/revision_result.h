/* Whether a revision rolled out, failed or was backed out. */
#pragma once

#include "model/workload/workload.h"

/* How a revision fared, as far as anything shows. */
RevisionResult revision_result(const Workload *workload, const Side *side,
                               const RevisionRecord *record);
const char *revision_result_name(RevisionResult result);
