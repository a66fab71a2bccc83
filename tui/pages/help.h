/* The help page, made from the tables of keys and commands. */
#pragma once

#include "tui/context.h"

void help_draw(const Ui *ui, LineWriter *writer);
