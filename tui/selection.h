/* Which workload the cursor is on. It follows the workload, never the row number. */
#pragma once

#include "tui/context.h"

/* Before a frame: brings the rows up to date, and finds the cursor among them. */
void selection_update(Ui *ui);
/* After ui->arrangement has changed. */
void selection_rearrange(Ui *ui);
void selection_move(Ui *ui, int distance);
void selection_clear(Ui *ui);
void selection_stop_following(Ui *ui);

/* NULL if there is none. */
const Workload *selection_workload(const Ui *ui);
/* The workloads that have a row now, in no order. */
GPtrArray *selection_shown(const Ui *ui);
