/* The table's rows: which workloads show, and in what order. An update moves only the rows whose
 * workloads changed, and keeps no pointer into the model. */
#pragma once

#include "model/model.h"
#include "model/views/cells.h"

typedef struct {
    /* Words that must all occur in the namespace, name, kind, state or worst finding. A word
     * that starts with "!" must not occur. May be NULL. */
    char *filter;
    bool only_trouble;
    gint64 since; /* Hides rows unchanged for this many seconds; 0 hides none. */
    Column sort;
    bool reversed;
} Arrangement;

/* Returns whether the arrangement can hide rows. */
bool arrangement_hides(const Arrangement *arrangement);

typedef bool (*RowSelector)(const Workload *workload, void *data);

typedef struct Rows Rows;

/* Workloads that `selects` rejects are neither shown nor counted. */
Rows *rows_new(RowSelector selects, void *data);
void rows_free(Rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_free)

/* Takes effect at the next update. */
void rows_arrange(Rows *rows, const Arrangement *arrangement);
void rows_update(Rows *rows, const GPtrArray *workloads, Time now);

int rows_count(const Rows *rows);
int rows_total(const Rows *rows); /* Includes the hidden rows. */
/* Returns the row's uid, valid until the next update; NULL if there is no such row. */
const char *rows_at(const Rows *rows, int position);
/* Returns -1 if the workload has no visible row. */
int rows_position(const Rows *rows, const char *uid);
/* Returns the width of the widest cell in a column, over the rows that are not hidden. */
int rows_width(const Rows *rows, Column column);
