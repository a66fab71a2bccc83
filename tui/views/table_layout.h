/* Shares the table's width among its columns. */
#pragma once

#include "tui/context.h"

enum { SIGN_WIDTH = 2 };

typedef struct {
    int widths[COLUMN_COUNT]; /* 0 for a hidden column. */
    int gap;                  /* Extra space between columns. */
} Layout;

Layout table_lay_out(const Ui *ui, int room);

const char *column_heading(Column column);
bool column_is_numeric(Column column);
