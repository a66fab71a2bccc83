#include "tui/views/incidents.h"

#include "model/queries/cause_tree.h"
#include "tui/pages/causes.h"
#include "tui/pages/findings.h"
#include "tui/pages/group.h"
#include "tui/pages/release_diff.h"
#include "tui/selection.h"
#include "tui/views/confirm_dialog.h"
#include "tui/views/header.h"
#include "tui/widgets/widgets.h"

enum { INDENT = 2, LABEL_WIDTH = 8, MOST_LINES = 4, SHORT_NAME = 24 };

/* The rows */

static void draw_row(const Ui *ui, LineWriter *writer, const Incident *incident, int lines)
{
    widget_severity_sign(writer, incident->severity);
    int indent = writer->x;
    if (incident->cause.namespace && ui_spans_namespaces(ui))
        writer_printf(writer, STYLE_DIM, "%s: ", incident->cause.namespace);
    writer_flow(writer, widget_severity_style(incident->severity), incident->summary, indent,
                lines);
}

void incidents_draw_rows(Ui *ui, Box box)
{
    int count = (int)ui->table.incidents->len;
    ui->table.width = box.width;
    int picked = ui->selection.incident ? count + ui->selection.position : -1;
    scroll_show(&ui->table.incident_scroll, MAX(picked, 0), count, box.height);
    LineWriter writer = writer_scrolled(ui->canvas, box, &ui->table.incident_scroll);
    EACH (const char, id, ui->table.incidents) {
        const Incident *incident = selection_incident_row(ui, id_index);
        int cluster = selection_incident_cluster(ui, id_index);
        if (!writer_line(&writer) || !incident)
            continue;
        if ((int)id_index == picked)
            writer_shade(&writer, STYLE_SELECTION);
        Style before = canvas_override_style(
            ui->canvas, model_stale_since(ui_model(ui, cluster)) ? STYLE_STALE : STYLE_TEXT);
        clusters_draw_cell(ui, &writer, cluster);
        draw_row(ui, &writer, incident, 1);
        g_autofree char *age = g_strconcat("  for ", ui_age(ui, incident->since).text, NULL);
        if (incident->since && writer_measure(&writer, age) <= writer_room(&writer))
            writer_put(&writer, STYLE_DIM, age);
        canvas_restore_style(ui->canvas, before);
    }
    writer_finish(&writer, &ui->table.incident_scroll);
}

/* The keys */

static char *describe_target(const Release *release)
{
    g_autoptr(GPtrArray) versions = release_versions(release);
    const ReleaseVersion *target = release_rollback_target(versions);
    if (!target)
        return NULL;
    return g_strconcat(target->label,
                       target->outcome == VERSION_GOOD ? "" : " (not known to have worked)", NULL);
}

void incident_clear_hint(Ui *ui)
{
    g_free(ui->rollback_hint.incident);
    g_free(ui->rollback_hint.target);
    ui->rollback_hint = (RollbackHint){0};
}

void incident_update_hint(Ui *ui)
{
    RollbackHint *hint = &ui->rollback_hint;
    const Incident *incident = selection_incident(ui);
    bool is_same = incident && !g_strcmp0(hint->incident, incident->id) &&
                   hint->cluster == ui->snapshot.cluster;
    if (is_same && !ui_is_due(ui, &hint->throttle, false))
        return;
    incident_clear_hint(ui);
    if (!incident || !incident->release || !incident->size)
        return;
    gint64 began = g_get_monotonic_time();
    *hint = (RollbackHint){g_strdup(incident->id), ui->snapshot.cluster,
                           describe_target(incident->release)};
    ui_mark_done(ui, &hint->throttle, began);
}

/* Returns the key that ends the incident, or DO_NOTHING. Sets `label` to what that key does. */
static KeyAction helpful_key(const Ui *ui, const Incident *incident, char **label)
{
    if (finding_is(incident->code, TRAIT_OLD_CONFIG)) {
        *label = g_strdup("restart the stale workloads");
        return incident->release ? DO_NOTHING : DO_REDEPLOY;
    }
    if (!ui->rollback_hint.target || incident->failed_before_rollout)
        return DO_NOTHING;
    *label = g_strconcat("roll the release back to ", ui->rollback_hint.target, NULL);
    return DO_ROLLBACK;
}

static bool may_press(const Ui *ui, KeyAction action)
{
    const Workload *example = selection_workload(ui);
    return action && example && !ui_is_replay(ui) && keymap_key(ui->options.keymap, action) &&
           ui->handler.allows(example, write_for_key(example, action), ui->handler.data);
}

void incident_hint_write(const Ui *ui, const Incident *incident, LineWriter *writer)
{
    g_autofree char *label = NULL;
    KeyAction action = helpful_key(ui, incident, &label);
    const char *key = action ? keymap_key(ui->options.keymap, action) : NULL;
    if (key && !ui_is_replay(ui))
        ui_hint_key(writer, key, action == DO_ROLLBACK ? "roll back the release" : "redeploy them",
                    may_press(ui, action));
}

bool incident_has_tree(const Incident *incident)
{
    g_autoptr(GPtrArray) branches = view_cause_tree(incident, NULL, TREE_BRIEFER);
    return branches->len;
}

bool incident_act(Ui *ui, const Incident *incident, KeyAction action)
{
    const Workload *example = selection_workload(ui);
    if (binding_of(action)->write) {
        dialog_begin_group(ui, &incident->cause, incident->release, write_for_key(NULL, action));
    } else if (action == DO_MARK_ROW) {
        g_autoptr(GPtrArray) workloads = incident_workloads(incident);
        marks_toggle_all(ui, workloads);
    } else if (action == DO_COPY && ui->detail.tab != TAB_LOGS) {
        ui_copy(ui, incident->cause.name);
    } else if (action == DO_DIFF && incident->release) {
        release_diff_open(ui, incident->release);
    } else if (action == DO_OPEN && (ui->detail.tab == TAB_TIMELINE || !example)) {
        if (!incident_has_tree(incident))
            return group_page_open_incident(ui, incident);
        causes_page_open(ui, incident);
    } else {
        return false;
    }
    return true;
}

/* The detail */

typedef struct {
    const Ui *ui;
    const Incident *incident;
    const Workload *example;
    const Finding *finding; /* The example's; may be NULL. */
    GPtrArray *workloads;
    GPtrArray *tree; /* Branch. Unless it is empty, it replaces the example's finding. */
    int tree_height;
} Detail;

static void begin_fact(LineWriter *writer, const char *label)
{
    writer_line(writer);
    writer->x += INDENT;
    writer_cell(writer, STYLE_DIM, LABEL_WIDTH, label);
}

/* Stale data gets words too, since not every terminal can dim text. */
static void draw_staleness(const Detail *detail, LineWriter *writer, G_GNUC_UNUSED int lines)
{
    if (!detail->example || !detail->example->stale_since)
        return;
    writer_line(writer);
    writer_printf(writer, STYLE_TEXT, "As of %s",
                  ui_clock(detail->ui, detail->example->stale_since).text);
}

/* Repeats the summary only if the incident's row, which is as wide as the screen, has cut it. */
static void draw_summary(const Detail *detail, LineWriter *writer, int lines)
{
    LineWriter trial = writer_trial(writer->canvas, detail->ui->table.width);
    draw_row(detail->ui, &trial, detail->incident, 2);
    if (detail->tree->len || (!trial.lines && detail->finding))
        return;
    writer_line(writer);
    draw_row(detail->ui, writer, detail->incident, detail->finding ? lines : 2 * lines);
}

static void draw_cause(const Detail *detail, LineWriter *writer, int lines)
{
    if (!detail->finding || detail->tree->len)
        return;
    g_autofree char *name = rows_short_name(detail->ui->table.rows, detail->example, SHORT_NAME);
    writer_line(writer);
    widget_severity_sign(writer, detail->finding->severity);
    int indent = writer->x;
    writer_printf(writer, STYLE_DIM, "%s: ", name);
    writer_flow(writer, STYLE_STRONG, detail->finding->summary, indent, lines);
}

static void draw_chain(const Detail *detail, LineWriter *writer, int lines)
{
    const Branch *root = each_at(detail->tree, 0);
    const Finding *own =
        root && root->workload ? incident_finding(detail->incident, root->workload) : NULL;
    if (root)
        causes_draw_brief(writer, detail->tree, own && own->log ? own->log[0] : NULL, lines,
                          detail->tree_height);
    else if (detail->finding)
        findings_draw_causes(detail->finding, writer, lines);
}

static void draw_log(const Detail *detail, LineWriter *writer, int lines)
{
    if (!detail->finding || !detail->finding->log || detail->tree->len)
        return;
    begin_fact(writer, "log");
    writer_flow(writer, STYLE_ERROR, detail->finding->log[0], writer->x, lines);
}

static void draw_remedy(const Detail *detail, LineWriter *writer, int lines)
{
    g_autofree char *label = NULL;
    KeyAction action = helpful_key(detail->ui, detail->incident, &label);
    if (!may_press(detail->ui, action)) {
        widget_brief_advice(writer, detail->incident->advice, lines + 1);
        return;
    }
    begin_fact(writer, "to fix");
    writer_printf(writer, STYLE_BADGE, " %s ", keymap_key(detail->ui->options.keymap, action));
    writer_printf(writer, STYLE_STRONG, " %s", label);
    writer_put(writer, STYLE_DIM, ", after a preview");
}

static void draw_impact(const Detail *detail, LineWriter *writer, int lines)
{
    int ready = 0, wanted = 0, old = 0, down = 0;
    EACH (const Workload, workload, detail->workloads) {
        const Counts *counts = &workload->serving->counts;
        if (counts->ready < 0 || counts->desired < 0 || !workload->kind->serves)
            return;
        ready += MIN(counts->ready, counts->desired);
        wanted += counts->desired;
        if (counts->updated_ready >= 0)
            old += MAX(MIN(counts->ready, counts->desired) - counts->updated_ready, 0);
        down += workload->state == STATE_DOWN;
    }
    if (!wanted)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    if (down)
        g_string_printf(text, "%d workload%s down", down, down == 1 ? " is" : "s are");
    text_list(text, "; ", "%d of %d wanted pods are ready", ready, wanted);
    if (old && old == ready)
        g_string_append(text, ", all of older revisions");
    else if (old)
        g_string_append_printf(text, ", %d of older revisions", old);
    begin_fact(writer, "impact");
    writer_flow(writer,
                down             ? STYLE_ERROR
                : ready < wanted ? STYLE_WARNING
                                 : STYLE_TEXT,
                text->str, writer->x, lines);
}

static void draw_change(const Detail *detail, LineWriter *writer, int lines)
{
    const RevisionRecord *change = detail->example ? detail->example->last_change : NULL;
    /* A release that failed may not have reached this workload, whose last change is then older. */
    if (!detail->incident->release || !detail->finding || !change || !change->summary ||
        detail->finding->revision != change->number)
        return;
    g_autofree char *actor = cell_actor(change->author.actor, change->author.certainty);
    begin_fact(writer, "changed");
    int indent = writer->x;
    if (change->time)
        writer_printf(writer, STYLE_TEXT, "%s ago ", ui_age(detail->ui, change->time).text);
    if (*actor && !g_str_equal(actor, ACTOR_UNKNOWN))
        writer_printf(writer, STYLE_ACTOR, "by %s: ", actor);
    writer_flow(writer, STYLE_TEXT, change->summary, indent, lines);
}

static void draw_workloads(const Detail *detail, LineWriter *writer, int lines)
{
    g_autoptr(GString) names = g_string_new(NULL);
    EACH (const Workload, workload, detail->workloads) {
        if (names->len > (gsize)lines * (gsize)writer->box.width * 2)
            break;
        g_autofree char *name = rows_short_name(detail->ui->table.rows, workload, SHORT_NAME);
        text_list(names, ", ", "%s", name);
    }
    if (!names->len || detail->tree->len)
        return;
    begin_fact(writer, "affects");
    writer_flow(writer, STYLE_TEXT, names->str, writer->x, MIN(lines, 2));
}

/* From top to bottom. When room is short, the parts with the highest rank are left out first. */
static const struct {
    void (*draw)(const Detail *detail, LineWriter *writer, int lines);
    int rank;
} parts[] = {
    {draw_staleness, 0}, {draw_summary, 1}, {draw_cause, 0},     {draw_chain, 0},  {draw_log, 0},
    {draw_impact, 2},    {draw_change, 3},  {draw_workloads, 4}, {draw_remedy, 0},
};

static void draw_parts(const Detail *detail, LineWriter *writer, int rank, int lines)
{
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i].rank <= rank)
            parts[i].draw(detail, writer, lines);
}

static int height_of(const Detail *detail, int width, int rank, int lines)
{
    LineWriter trial = writer_trial(detail->ui->canvas, width);
    draw_parts(detail, &trial, rank, lines);
    return trial.lines;
}

void incident_draw(const Ui *ui, const Incident *incident, const Workload *example, Box *box)
{
    enum { MOST_BRANCHES = 12, FEWEST_BRANCHES = 3 };
    g_autoptr(GPtrArray) workloads = incident_workloads(incident);
    g_autoptr(GPtrArray) tree = view_cause_tree(incident, NULL, TREE_BRIEF);
    g_autoptr(GPtrArray) shorter = view_cause_tree(incident, NULL, TREE_BRIEFER);
    Detail detail = {ui,
                     incident,
                     example,
                     example ? incident_finding(incident, example) : NULL,
                     workloads,
                     tree,
                     MOST_BRANCHES + MOST_LINES};
    /* Whole parts go before any text is cut, since the cause may be at a sentence's end. */
    int rank = 4, lines = MOST_LINES, least_rank = detail.finding ? 0 : 1;
    if (height_of(&detail, box->width, rank, lines) > box->height)
        detail.tree = shorter;
    while (height_of(&detail, box->width, rank, lines) > box->height) {
        if (rank > least_rank)
            rank--;
        else if (lines > 1)
            lines--;
        else if (tree->len && detail.tree_height > FEWEST_BRANCHES)
            detail.tree_height--;
        else
            break;
    }
    LineWriter writer = writer_on(ui->canvas, *box);
    draw_parts(&detail, &writer, rank, lines);
    box_cut_top(box, writer.lines);
}
