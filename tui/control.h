/* Gives each key to the part of the screen that it is meant for. */
#pragma once

#include "tui/state.h"

void control_press(Ui *ui, const Press *press);

/* What one of the keys from DO_PAUSE to DO_ABORT would do to this workload. */
ActionType control_write_of(const Workload *workload, KeyAction action);
