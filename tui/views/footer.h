/* The keys that are of use now, and above them any news. */
#pragma once

#include "tui/context.h"

/* Takes the news and then the last line off the bottom of `screen`, and returns that line. */
Box footer_draw_news(Ui *ui, Box *screen);
void footer_draw_keys(const Ui *ui, Box line);

/* Each is left out if it does not fit. With no `label`, the binding's own shows. */
void footer_key(LineWriter *writer, const char *key, const char *label, bool usable);
void footer_hint(const Ui *ui, LineWriter *writer, KeyAction action, const char *label);
/* The keys that copy the marked one of `commands`, and mark another. */
void footer_hint_commands(const Ui *ui, LineWriter *writer, const GPtrArray *commands);
