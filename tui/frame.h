/* Divides the screen among its parts. */
#pragma once

#include "tui/state.h"

void frame_draw(Ui *ui);
