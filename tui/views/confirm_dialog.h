/* The preview of a write, and the one place where a key can confirm it. */
#pragma once

#include "tui/context.h"

/* Asks for the preview of an action on the selected workload. */
void dialog_begin(Ui *ui, const Workload *workload, ActionType type);

/* Along the bottom of `box`, as tall as it needs. */
void dialog_draw(Ui *ui, Box box);
/* After the frame has gone to the terminal. */
void dialog_drawn(Ui *ui);
void dialog_draw_keys(const Ui *ui, LineWriter *writer);

void dialog_handle_key(Ui *ui, const KeyEvent *event, KeyAction action);
