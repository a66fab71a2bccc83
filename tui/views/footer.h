/* The bottom of the screen: a status message, and under it hints for the keys that work now. */
#pragma once

#include "tui/context.h"

/* Cuts the last line and the status message off `screen`, draws the message, and returns the last
 * line for footer_draw_keys(). */
Box footer_draw_status(Ui *ui, Box *screen);
void footer_draw_keys(const Ui *ui, Box line);
