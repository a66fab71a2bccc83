/* The workloads that `status` prints, from one context or several. */
#pragma once

#include "app/session/session_groups.h"

/* What one context answers. */
typedef struct {
    Session *session;
    NamedGroup group;
    GPtrArray *workloads;
    GPtrArray *incidents;
} ContextStatus;

typedef struct {
    const Session *session;
    const Workload *workload;
    const int *twins_rank; /* The lowest rank of this workload in any context. */
} StatusRow;

/* Row, for each workload of `parts`. Of several contexts, the rows of one workload stand together,
 * in the contexts' order. */
GArray *status_rows(const GPtrArray *parts);
