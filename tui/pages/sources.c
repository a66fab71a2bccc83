/* The sources page: each watched resource and namespace, and the state of its watch. */
#include "tui/pages/page.h"

#include <string.h>

static void open_page(Ui *ui, G_GNUC_UNUSED const Workload *workload)
{
    ui->page.title = g_strdup("What is being watched");
}

static void draw(const Ui *ui, G_GNUC_UNUSED const Workload *workload, LineWriter *writer)
{
    enum { RESOURCE = 25, STATE = 10 };
    static const Style styles[] = {
        [SOURCE_LOADING] = STYLE_BUSY, [SOURCE_LIVE] = STYLE_GOOD,
        [SOURCE_STALE] = STYLE_ERROR,  [SOURCE_FORBIDDEN] = STYLE_WARNING,
        [SOURCE_ABSENT] = STYLE_DIM,   [SOURCE_OFF] = STYLE_DIM,
    };
    int width = (int)strlen("NAMESPACE ");
    EACH (const Source, source, model_sources(ui->snapshot.model))
        width = CLAMP(writer_measure(writer, source->scope) + 1, width, writer->box.width / 3);
    writer_line(writer);
    writer_printf(writer, STYLE_HEADING, "%-*s %-*s STATE", RESOURCE, "RESOURCE", width,
                  "NAMESPACE");
    EACH (const Source, source, model_sources(ui->snapshot.model)) {
        bool recorded = ui_is_replay(ui) && source->state == SOURCE_LIVE;
        writer_line(writer);
        writer_cell(writer, STYLE_TEXT, RESOURCE, source->resource->plural);
        writer_name(writer, STYLE_TEXT, width, source->scope ? source->scope : "(all)");
        writer_cell(writer, source_is_unused(source) ? STYLE_DIM : styles[source->state], STATE,
                    recorded ? "recorded" : source_state_name(source->state));
        if (source->state == SOURCE_STALE)
            writer_printf(writer, STYLE_TEXT, "since %s", ui_clock(ui, source->since).text);
        if (source->state == SOURCE_ABSENT) {
            writer_put(writer, STYLE_DIM, "not installed");
        } else if (source->state == SOURCE_FORBIDDEN && source->resource->optional) {
            writer_put(writer, STYLE_DIM, "optional");
        } else if (source->message) {
            writer_line(writer);
            writer->x += 2;
            writer_wrap(writer, STYLE_DIM, source->message);
        }
    }
}

const Page page_sources = {.key = DO_SOURCES, .open = open_page, .draw = draw};
