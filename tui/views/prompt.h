/* The line that is typed in place of the footer: a filter, a command, a search or a name. */
#pragma once

#include "tui/context.h"

void prompt_open(Ui *ui, PromptId prompt);
void prompt_close(Ui *ui);

void prompt_handle_key(Ui *ui, const KeyEvent *event);
void prompt_draw(const Ui *ui, LineWriter *writer);
