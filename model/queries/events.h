/* The Events of a workload and of all that it needs. */
#pragma once

#include "model/workload/workload.h"

typedef struct {
    const Event *event;
    char *object; /* "pod/web-1" */
} EventRow;

/* EventRow, the newest first, and no more than `most`, which is at least 1. `count` gets how many
 * there are in all. */
GPtrArray *view_events(const Workload *workload, guint most, guint *count);
