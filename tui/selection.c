#include "tui/selection.h"

#include "tui/pages/page.h"

static void choose(Ui *ui, const char *uid)
{
    if (!g_strcmp0(uid, ui->selected))
        return;
    g_free(ui->selected);
    ui->selected = g_strdup(uid);
    g_free(ui->place.pod);
    ui->place = (DetailCursor){0};
    ui->logs.open = false;
}

const Workload *selection_workload(const Ui *ui)
{
    return ui->selected ? model_workload(ui->snapshot.model, ui->selected) : NULL;
}

GPtrArray *selection_shown(const Ui *ui)
{
    GPtrArray *workloads = model_workloads(ui->snapshot.model);
    if (rows_count(ui->rows) == (int)workloads->len)
        return workloads;
    for (guint i = workloads->len; i--;)
        if (rows_position(ui->rows, ((Workload *)workloads->pdata[i])->uid) < 0)
            g_ptr_array_remove_index_fast(workloads, i);
    return workloads;
}

static void update_rows(Ui *ui)
{
    if (!ui_is_due(ui, &ui->rows_throttle, ui->arrangement.since != 0))
        return;
    gint64 began = g_get_monotonic_time();
    g_autoptr(GPtrArray) workloads = model_workloads(ui->snapshot.model);
    rows_update(ui->rows, workloads, ui->snapshot.now);
    ui_did(ui, &ui->rows_throttle, began);
}

void selection_update(Ui *ui)
{
    update_rows(ui);
    bool exists = selection_workload(ui) != NULL;
    if (ui->pinned && !exists) {
        /* After a seek it may only be yet to load. */
        if (!model_synced(ui->snapshot.model))
            return;
        if (!ui_is_replay(ui))
            ui_say(ui, SEVERITY_WARNING, "The selected workload is gone.");
        if (ui->page == PAGE_FINDINGS)
            page_close(ui);
        ui->open = false;
    }

    int position = ui->pinned ? rows_position(ui->rows, ui->selected) : 0;
    /* What is being read stays, even when the filter no longer lets it through. */
    if (position < 0 && exists && (ui->open || ui->page || ui->snapshot.preview))
        return;
    if (position < 0 || (ui->pinned && !exists))
        position = MAX(MIN(ui->position, rows_count(ui->rows) - 1), 0);
    ui->position = position;
    choose(ui, rows_at(ui->rows, position));
    ui->pinned &= selection_workload(ui) != NULL;
}

void selection_rearrange(Ui *ui)
{
    rows_arrange(ui->rows, &ui->arrangement);
    ui->rows_throttle.forced = ui->merged_throttle.forced = true;
    ui->position = 0;
}

void selection_move(Ui *ui, int distance)
{
    if (!rows_count(ui->rows))
        return;
    ui->position = CLAMP(ui->position + distance, 0, rows_count(ui->rows) - 1);
    choose(ui, rows_at(ui->rows, ui->position));
    ui->pinned = true;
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
    ui->pinned = ui->open = false;
}

void ui_select(Ui *ui, const char *uid, bool open)
{
    choose(ui, uid);
    ui->pinned = ui->rows_throttle.forced = true;
    ui->open |= open;
    ui_changed(ui);
}

void ui_follow(Ui *ui, const char *uid, const char *message)
{
    selection_stop_following(ui);
    Time now = ui->snapshot.now;
    ui->following = (Following){g_strdup(uid), text_clean(message, -1), now};
    ui_select(ui, uid, false);
    ui->tab = TAB_TIMELINE;
    ui->open = ui->merged = false;
    ui->place.cursor = 0;
}

void ui_show_since(Ui *ui, gint64 seconds)
{
    ui->arrangement.since = seconds;
    selection_rearrange(ui);
}
