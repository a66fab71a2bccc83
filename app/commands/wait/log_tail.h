/* The logs that `wait --logs` prints, within a budget that is never passed. Part of the budget is
 * kept for the last lines of a pod that fails. */
#pragma once

#include "app/cli/options.h"
#include "model/workload/workload.h"

typedef struct LogTail LogTail;

LogTail *log_tail_new(KubeClient *client, gint64 limit, OutputFormat format);
void log_tail_free(LogTail *tail);

/* Follows those of the pods' containers that have started, and that it does not follow yet. */
void log_tail_follow(LogTail *tail, const RevisionPods *revision);

/* Stops following, and prints the last lines of the pod that is worst off, if any is not ready.
 * Runs the main loop for a moment at most; the cohort need not outlive the start of that. */
void log_tail_finish(LogTail *tail, const RevisionPods *revision);
