/* Each Secret and ConfigMap that the pods read, and whether they have its latest data. */
#include "tui/tabs/tab.h"
#include "tui/widgets/widgets.h"

static const struct {
    Severity severity;
    const char *text;
} uptakes[] = {
    [UPTAKE_UNKNOWN] = {SEVERITY_INFO, "not known whether the pods have it"},
    [UPTAKE_MISSING] = {SEVERITY_ERROR, "it does not exist"},
    [UPTAKE_CURRENT] = {SEVERITY_NONE, "the pods have it"},
    [UPTAKE_REFRESHED] = {SEVERITY_NONE, "the kubelet keeps it up to date"},
    [UPTAKE_STALE] = {SEVERITY_WARNING, "started before its last change"},
};

static char *describe(const Ui *ui, const ConfigRow *row)
{
    GString *text = g_string_new(row->at_start ? "read at start" : "mounted");
    if (row->changed) {
        g_autofree char *actor = rows_actor(row->author.actor, CERTAINTY_SEEN);
        g_string_append_printf(text, "; %schanged %s ago",
                               row->author.certainty == CERTAINTY_LIKELY ? "likely " : "",
                               ui_age(ui, row->changed).text);
        if (*actor && !g_str_equal(actor, ACTOR_UNKNOWN))
            g_string_append_printf(text, " by %s", actor);
    } else if (row->created) {
        g_string_append_printf(text, "; made %s ago, and no change shows",
                               ui_age(ui, row->created).text);
    }
    if (row->keeper)
        g_string_append_printf(text, "; kept by %s", row->keeper);
    if (row->version)
        g_string_append_printf(text, ", version %s", row->version);
    return g_string_free(text, FALSE);
}

static void draw(Ui *ui, const Workload *workload, Box box)
{
    g_autoptr(GPtrArray) rows = detail_configs(workload);
    Sheet sheet = sheet_scrolled(ui->canvas, box, &ui->place.scroll);
    if (!rows->len)
        sheet_paragraph(&sheet, STYLE_DIM, "Its pods read no Secret and no ConfigMap.");
    int width = 0;
    EACH (const ConfigRow, row, rows)
        width = CLAMP(sheet_measure(&sheet, row->name), width, box.width / 3);

    EACH (const ConfigRow, row, rows) {
        Severity severity = uptakes[row->uptake].severity;
        sheet_line(&sheet);
        sheet_cell(&sheet, STYLE_DIM, sheet_measure(&sheet, "ConfigMap"), row->kind);
        int indent = sheet.x;
        sheet_cell(&sheet, STYLE_STRONG, MAX(width, sheet_measure(&sheet, row->name)) + 1,
                   row->name);
        part_severity_sign(&sheet, severity);
        if (row->uptake == UPTAKE_STALE)
            sheet_printf(&sheet, STYLE_WARNING, "%d pod%s ", row->stale_pods,
                         text_plural(row->stale_pods));
        sheet_flow(&sheet, part_severity_style(severity), uptakes[row->uptake].text, indent, 2);

        g_autofree char *story = describe(ui, row);
        sheet_line(&sheet);
        sheet.x = indent;
        sheet_wrap(&sheet, STYLE_TEXT, story);
    }
    sheet_finish(&sheet, &ui->place.scroll);
}

const Tab tab_secrets = {"Secrets", draw, NULL, {DO_DOWN}};
