#include "tui/views/table_layout.h"

#include <string.h>

enum {
    ROOMY = 110,       /* From this width, columns are two spaces apart. */
    CHANGE_WIDTH = 12, /* Holds "100s kubectl". */
    SHARED_WORDS = -1,
};

static const struct {
    const char *heading;
    bool numeric;
    int usual; /* The width that it always has, so that an ordinary change moves no column. */
} columns[COLUMN_COUNT] = {
    [COLUMN_NAMESPACE] = {"NAMESPACE"},
    [COLUMN_NAME] = {"NAME"},
    [COLUMN_STATE] = {"STATE", .usual = sizeof "degraded" - 1},
    [COLUMN_READY] = {"READY", true},
    [COLUMN_AVAILABLE] = {"AVAIL", true},
    [COLUMN_NEW] = {"NEW", true},
    [COLUMN_WANTED] = {"WANT", true},
    [COLUMN_REVISION] = {"REV", true},
    [COLUMN_VERSION] = {"VERSION"},
    [COLUMN_CHANGE] = {"CHANGED", .usual = CHANGE_WIDTH},
    [COLUMN_FINDING] = {"FINDING", .usual = 9},
};

/* What a table that is too wide gives up, in this order, until it fits. A column shrinks as far as
 * the width given here, and 0 leaves it out. */
static const struct {
    Column column;
    int width;
} savings[] = {
    {COLUMN_VERSION, 16},  {COLUMN_REVISION, 0},   {COLUMN_NAME, SHARED_WORDS},
    {COLUMN_VERSION, 10},  {COLUMN_NAMESPACE, 16}, {COLUMN_CHANGE, 0},
    {COLUMN_NEW, 0},       {COLUMN_AVAILABLE, 0},  {COLUMN_VERSION, 7},
    {COLUMN_NAMESPACE, 9}, {COLUMN_NAME, 24},      {COLUMN_VERSION, 0},
    {COLUMN_NAME, 14},     {COLUMN_NAMESPACE, 6},  {COLUMN_FINDING, 9},
};

const char *column_heading(Column column)
{
    return columns[column].heading;
}

bool column_is_numeric(Column column)
{
    return columns[column].numeric;
}

static int spare_room(const Layout *layout, int room)
{
    for (Column column = 0; column < COLUMN_COUNT; column++)
        room -= layout->widths[column] ? layout->widths[column] + 1 + layout->gap : 0;
    return room + 1 + layout->gap;
}

static Layout natural_layout(const Ui *ui, int room)
{
    Layout layout = {.gap = room >= ROOMY};
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        int cells = rows_width(ui->table.rows, column) + SIGN_WIDTH * (column == COLUMN_FINDING);
        int least = MAX((int)strlen(columns[column].heading), columns[column].usual);
        layout.widths[column] = MAX(cells, least);
    }
    layout.widths[COLUMN_NAME] = MAX(layout.widths[COLUMN_NAME], layout.gap * 10);
    layout.widths[COLUMN_NAMESPACE] *= ui_spans_namespaces(ui);
    layout.widths[COLUMN_WANTED] = 0;
    return layout;
}

static void widen(Layout *layout, int room, Column column, int most)
{
    int *width = &layout->widths[column];
    if (*width)
        *width = MAX(*width, MIN(most, *width + spare_room(layout, room)));
}

Layout table_lay_out(const Ui *ui, int room)
{
    const Layout natural = natural_layout(ui, room);
    Layout layout = natural;
    for (gsize i = 0; i < G_N_ELEMENTS(savings) && spare_room(&layout, room) < 0; i++) {
        int *width = &layout.widths[savings[i].column], least = savings[i].width;
        if (least == SHARED_WORDS)
            least = MAX(short_names_width(rows_names(ui->table.rows)), (int)strlen("NAME"));
        *width = least ? MIN(*width, MAX(least, *width + spare_room(&layout, room))) : 0;
    }

    /* Spare width goes back to the columns that shrank, then to the last change up to a limit, and
     * the rest to the finding's summary. */
    widen(&layout, room, COLUMN_NAMESPACE, natural.widths[COLUMN_NAMESPACE]);
    widen(&layout, room, COLUMN_VERSION, natural.widths[COLUMN_VERSION]);
    widen(&layout, room, COLUMN_NAME, natural.widths[COLUMN_NAME]);
    widen(&layout, room, COLUMN_CHANGE, CLAMP(spare_room(&layout, room) / 3, 28, 44));
    widen(&layout, room, COLUMN_FINDING, room);
    return layout;
}
