/* The pages that cover the table and the detail: help, findings, sources and YAML. */
#pragma once

#include "tui/context.h"

/* Takes `title`. */
void page_open(Ui *ui, PageId page, char *title);
void page_close(Ui *ui);

void page_draw(Ui *ui, Box box);
/* False if the key is not the page's. */
bool page_act(Ui *ui, KeyAction action);
