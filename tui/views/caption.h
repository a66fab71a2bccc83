/* The demo's caption: what to look at, and which key to press. */
#pragma once

#include "tui/context.h"

/* Cuts a line off the bottom of `screen` for the caption, if the screen has one. */
void caption_draw(Ui *ui, Box *screen);
