/* Divides the screen among its parts. */
#pragma once

#include "tui/context.h"

void frame_draw(Ui *ui);
