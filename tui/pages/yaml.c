#include "tui/pages/yaml.h"

#include "tui/pages/page.h"
#include "tui/selection.h"
#include "tui/widgets/widgets.h"

#include <string.h>

/* Both members are NULL until the owner answers. */
typedef struct {
    char **lines;
    char *error;
} YamlState;

static void state_free(gpointer data)
{
    YamlState *state = data;
    g_strfreev(state->lines);
    g_free(state->error);
    g_free(state);
}

static void open_page(Ui *ui, const Workload *workload)
{
    g_autofree char *object = selection_object(ui, workload);
    ui->page.title =
        g_strdup_printf("%s as of %s, masked", object, ui_clock(ui, ui->snapshot.now).text);
    ui->page.state = g_new0(YamlState, 1);
    ui->page.free_state = state_free;
    ui_intend(ui, &(Intent){INTENT_YAML, selection_pod(ui), .workload = workload});
}

void yaml_page_set_text(Ui *ui, const char *text)
{
    if (ui->page.shown != &page_yaml)
        return;
    YamlState *state = ui->page.state;
    g_strfreev(state->lines);
    state->lines = g_strsplit(text, "\n", -1);
    for (char **line = state->lines; *line; line++) {
        g_autofree char *raw = *line;
        *line = text_clean(raw, -1);
    }
    ui_changed(ui);
}

void yaml_page_set_error(Ui *ui, const char *message)
{
    if (ui->page.shown != &page_yaml)
        return;
    YamlState *state = ui->page.state;
    g_free(state->error);
    state->error = text_clean(message, -1);
    ui_changed(ui);
}

static void draw(const Ui *ui, G_GNUC_UNUSED const Workload *workload, LineWriter *writer)
{
    const YamlState *state = ui->page.state;
    if (state->error) {
        writer_line(writer);
        widget_severity_sign(writer, SEVERITY_ERROR);
        writer_wrap(writer, STYLE_TEXT, state->error);
    } else if (!state->lines) {
        writer_paragraph(writer, STYLE_BUSY, "Reading it…");
    }
    for (char **line = state->lines; line && *line; line++) {
        int indent = (int)strspn(*line, " -");
        const char *colon = strstr(*line, ": ");
        gsize length =
            colon ? (gsize)(colon - *line) + 1 : g_str_has_suffix(*line, ":") * strlen(*line);
        g_autofree char *key = g_strndup(*line, length);
        indent = MIN(indent + 3, writer->box.width / 2);
        writer_line(writer);
        writer_hard_wrap(writer, STYLE_COMMAND, key, indent);
        writer_hard_wrap(writer, STYLE_TEXT, *line + length, indent);
    }
}

const Page page_yaml = {
    .key = DO_YAML,
    .needs_workload = true,
    .needs_cluster = true,
    .open = open_page,
    .draw = draw,
};
