/* Sends each key to the prompt, dialog, page, tab or table that should handle it. */
#pragma once

#include "tui/context.h"

void dispatch_key(Ui *ui, const KeyEvent *event);
