/* Prints the logs for `wait --logs`, within a limit of bytes. Part of the limit is reserved for the
 * last lines of a failing pod. */
#pragma once

#include "app/cli/options.h"
#include "model/workload/workload.h"

typedef struct LogTail LogTail;

LogTail *log_tail_new(KubeClient *client, gint64 limit, OutputFormat format);
void log_tail_free(LogTail *tail);

/* Follows each container that has started and is not followed yet. */
void log_tail_follow(LogTail *tail, const RevisionPods *revision);

/* Stops following, and prints the last lines of the unready pod with the most restarts, if there is
 * one. Runs the main loop briefly, and does not use `revision` after the loop has started. */
void log_tail_finish(LogTail *tail, const RevisionPods *revision);
