/* Gives each key to the part of the screen that it is meant for. */
#pragma once

#include "tui/context.h"

void dispatch_key(Ui *ui, const KeyEvent *event);

/* What one of the keys from DO_PAUSE to DO_RETRY would do to this workload. */
ActionType control_write_of(const Workload *workload, KeyAction action);
/* The workload that those keys are about: in the merged timeline, that of the entry under the
 * cursor. NULL if there is none. */
const Workload *control_subject(const Ui *ui);
