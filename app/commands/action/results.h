/* Prints what becomes of each member of a batch: lines of progress, or one JSON object each. */
#pragma once

#include "app/action/batch.h"

typedef struct {
    bool json;
    guint finished; /* How many members have had their result printed. */
    char *last_line;
} Results;

void results_clear(Results *results);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Results, results_clear)

/* Prints what has happened to several members since the last call. */
void results_print_progress(Results *results, const Batch *batch);
/* In JSON, prints `result` and `message` for the members that have no result of their own. */
void results_print_rest(Results *results, const Batch *batch, const char *result,
                        const char *message);
