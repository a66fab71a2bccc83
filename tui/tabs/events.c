/* The Events tab: those of the workload and of all that it needs, the newest first. */
#include "model/queries/events.h"
#include "tui/tabs/tab.h"
#include "tui/widgets/widgets.h"

#include <string.h>

enum { MOST_SHOWN = 500, AGE_WIDTH = 4, INDENT = 7, MESSAGE_LINES = 4, NARROWEST_MESSAGE = 50 };

static void draw_row(const Ui *ui, LineWriter *writer, const EventRow *row, int object_width,
                     int reason_width)
{
    const Event *event = row->event;
    writer_line(writer);
    if (event->warning)
        widget_severity_sign(writer, SEVERITY_WARNING);
    else
        writer->x += 2;
    writer_cell(writer, STYLE_DIM, -AGE_WIDTH, ui_age(ui, event->last).text);
    writer_name(writer, STYLE_STRONG, object_width, row->object);
    writer_cell(writer, event->warning ? STYLE_WARNING : STYLE_DIM, reason_width, event->reason);
    if (writer_room(writer) < NARROWEST_MESSAGE) {
        writer_line(writer);
        writer->x = INDENT;
    }
    g_autofree char *text = event->count > 1
                                ? g_strdup_printf("%s (%d times)", event->message, event->count)
                                : g_strdup(event->message);
    writer_flow(writer, STYLE_TEXT, text, writer->x, MESSAGE_LINES);
}

static void draw(Ui *ui, const Workload *workload, Box box)
{
    guint count;
    g_autoptr(GPtrArray) rows = view_events(workload, MOST_SHOWN, &count);
    int object_width = 0, reason_width = 0;
    EACH (const EventRow, row, rows) {
        object_width = CLAMP((int)strlen(row->object), object_width, box.width / 2);
        reason_width = CLAMP((int)strlen(row->event->reason), reason_width, box.width / 3);
    }
    LineWriter writer = writer_scrolled(ui->canvas, box, &ui->cursor.scroll);
    const Source *source = workload_source(workload, &resource_events);
    bool live = source && source->state == SOURCE_LIVE;
    /* The rest costs a request, so it is read only for the tab itself, not for the side pane. */
    if (live && ui->detail.tab == TAB_EVENTS && ui->handler.shows_events)
        ui->handler.shows_events(workload, ui->handler.data);
    if (!live)
        writer_paragraph(&writer, STYLE_WARNING,
                         "Events are not being read, so some may be missing.");
    else if (!count)
        writer_paragraph(&writer, STYLE_DIM,
                         "It has no Events, apart from the routine ones of pods that start.");
    EACH (const EventRow, row, rows)
        draw_row(ui, &writer, row, object_width, reason_width);
    if (count > rows->len) {
        writer_line(&writer);
        writer_printf(&writer, STYLE_DIM, "and %u older ones", count - rows->len);
    }
    writer_finish(&writer, &ui->cursor.scroll);
}

const Tab tab_events = {"Events", draw, NULL, {DO_DOWN}};
