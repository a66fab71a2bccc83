#include "tui/selection.h"

#include <string.h>

static void choose(Ui *ui, const char *uid)
{
    if (!g_strcmp0(uid, ui->selection.uid))
        return;
    g_free(ui->selection.uid);
    ui->selection.uid = g_strdup(uid);
    g_free(ui->cursor.pod);
    ui->cursor = (DetailCursor){0};
    ui->logs.open = false;
}

const Workload *selection_workload(const Ui *ui)
{
    return ui->selection.uid ? model_workload(ui->snapshot.model, ui->selection.uid) : NULL;
}

const Workload *selection_write_target(const Ui *ui)
{
    if (ui->page.shown || ui->detail.tab != TAB_TIMELINE || !ui->timeline.show_merged ||
        !ui->cursor.time)
        return selection_workload(ui);
    const GPtrArray *entries = ui->timeline.merged ? ui->timeline.merged->entries : NULL;
    const Entry *entry = each_at(entries, cursor_entry_index(&ui->cursor, entries));
    return entry ? model_workload(ui->snapshot.model, entry->uid) : NULL;
}

const char *selection_pod(const Ui *ui)
{
    return ui->detail.open && ui->detail.tab == TAB_PODS ? ui->cursor.pod : NULL;
}

char *selection_object(const Ui *ui, const Workload *workload)
{
    const char *words = workload->edited->kind->cli_names;
    if (selection_pod(ui))
        return g_strconcat("pod/", selection_pod(ui), NULL);
    return g_strdup_printf("%.*s/%s", (int)strcspn(words, " "), words, workload->name);
}

GPtrArray *selection_shown(const Ui *ui)
{
    GPtrArray *workloads = model_workloads(ui->snapshot.model);
    if (rows_count(ui->table.rows) == (int)workloads->len)
        return workloads;
    for (guint i = workloads->len; i--;)
        if (rows_position(ui->table.rows, ((Workload *)workloads->pdata[i])->uid) < 0)
            g_ptr_array_remove_index_fast(workloads, i);
    return workloads;
}

static void update_rows(Ui *ui)
{
    if (!ui_is_due(ui, &ui->table.throttle, ui->table.arrangement.since != 0))
        return;
    gint64 began = g_get_monotonic_time();
    g_autoptr(GPtrArray) workloads = model_workloads(ui->snapshot.model);
    rows_update(ui->table.rows, workloads, ui->snapshot.now);
    ui_mark_done(ui, &ui->table.throttle, began);
}

void selection_update(Ui *ui)
{
    update_rows(ui);
    bool exists = selection_workload(ui) != NULL;
    if (ui->selection.pinned && !exists) {
        /* After a seek, the workload may not have loaded yet. */
        if (!model_synced(ui->snapshot.model))
            return;
        if (!ui_is_replay(ui))
            ui_say(ui, SEVERITY_WARNING, "The selected workload is gone.");
        if (ui->page.closes_with_workload)
            ui_close_page(ui);
        ui->detail.open = false;
    }

    int position = ui->selection.pinned ? rows_position(ui->table.rows, ui->selection.uid) : 0;
    /* A workload that the user is reading stays selected, even if the filter now hides its
     * row. */
    if (position < 0 && exists && (ui->detail.open || ui->page.shown || ui->snapshot.preview))
        return;
    if (position < 0 || (ui->selection.pinned && !exists))
        position = MAX(MIN(ui->selection.position, rows_count(ui->table.rows) - 1), 0);
    ui->selection.position = position;
    choose(ui, rows_at(ui->table.rows, position));
    ui->selection.pinned &= selection_workload(ui) != NULL;
}

void selection_rearrange(Ui *ui)
{
    rows_arrange(ui->table.rows, &ui->table.arrangement);
    ui->table.throttle.forced = ui->timeline.throttle.forced = true;
    ui->selection.position = 0;
}

void selection_move(Ui *ui, int distance)
{
    if (!rows_count(ui->table.rows))
        return;
    ui->selection.position =
        CLAMP(ui->selection.position + distance, 0, rows_count(ui->table.rows) - 1);
    choose(ui, rows_at(ui->table.rows, ui->selection.position));
    ui->selection.pinned = true;
}

void selection_pin(Ui *ui, const char *uid)
{
    choose(ui, uid);
    ui->selection.pinned = ui->table.throttle.forced = true;
}

void selection_stop_following(Ui *ui)
{
    g_free(ui->following.uid);
    g_free(ui->following.message);
    ui->following = (Following){0};
}

void selection_clear(Ui *ui)
{
    choose(ui, NULL);
    selection_stop_following(ui);
    ui->selection.pinned = ui->detail.open = false;
}
