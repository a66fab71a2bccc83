/* The Logs tab, as the rest of the screen sees it. */
#pragma once

#include "tui/context.h"

/* Before a frame: asks for the streams that the tab shows now, and for none if it is out of sight.
 */
void logs_keep_up(Ui *ui);
/* Frees all but the book. */
void logs_clear(LogView *view);
