/* What a screen does for those who only glance at it. */
#pragma once

#include "tui/context.h"

/* Takes a read-only screen back to the worst trouble, once no key has been pressed for a minute.
 * `now` is the monotonic time. */
void wall_return(Ui *ui, gint64 now);

/* Puts the count of the trouble in the terminal's title. */
void wall_set_title(const Ui *ui);
