/* The table's rows: which workloads show, and in what order. An update moves only the rows whose
 * workloads changed, and keeps no pointer into the model. */
#pragma once

#include "model/model.h"
#include "model/views/cells.h"

typedef struct {
    /* Words that must all be in the namespace, name, kind, state or worst finding; or, after a
     * "!", must not. May be NULL. */
    char *filter;
    bool only_trouble;
    gint64 since; /* Seconds within which it must have changed, or 0. */
    Column sort;
    bool reversed;
} Arrangement;

/* Whether it may leave rows out. */
bool arrangement_hides(const Arrangement *arrangement);

typedef bool (*RowSelector)(const Workload *workload, void *data);

typedef struct Rows Rows;

/* Workloads that `selects` turns down are as if they were not there. */
Rows *rows_new(RowSelector selects, void *data);
void rows_free(Rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_free)

/* Takes effect at the next update. */
void rows_arrange(Rows *rows, const Arrangement *arrangement);
void rows_update(Rows *rows, const GPtrArray *workloads, Time now);

int rows_count(const Rows *rows);
int rows_total(const Rows *rows); /* With those that the arrangement hides. */
/* The uid, valid until the next update; NULL outside the rows. */
const char *rows_at(const Rows *rows, int position);
/* -1 if it does not show. */
int rows_position(const Rows *rows, const char *uid);
/* The widest text in a column, over all rows that show. */
int rows_width(const Rows *rows, Column column);
