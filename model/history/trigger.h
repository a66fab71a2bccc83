/* Why a rollout happened: the chain from a Secret's change, through a stamp, to a new revision. */
#pragma once

#include "model/workload/workload.h"

/* Sets a rollout's cause, brief and summary. */
void revision_record_explain(Workload *workload, const History *history, RevisionRecord *record);

/* The Secret or ConfigMap for which the stamp at `path` is named, or NULL. */
const ConfigUse *stamp_use(const Template *template, const char *path);
