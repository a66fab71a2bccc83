/* Lays out the views, and draws one whole frame. */
#pragma once

#include "tui/context.h"

void frame_draw(Ui *ui);
