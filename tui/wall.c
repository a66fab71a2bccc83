#include "tui/wall.h"

#include "tui/selection.h"
#include "tui/views/clusters.h"
#include "tui/views/header.h"
#include "tui/views/marks.h"
#include "tui/views/prompt.h"

enum { IDLE_SECONDS = 60 };

void wall_return(Ui *ui, gint64 now)
{
    if (!ui->snapshot.read_only || ui_is_replay(ui) || !ui->table.worst || !ui->wall.pressed_at ||
        now - ui->wall.pressed_at < IDLE_SECONDS * G_TIME_SPAN_SECOND)
        return;
    ui->wall.pressed_at = 0;
    if (ui->snapshot.preview)
        ui_intend(ui, &(Intent){INTENT_CANCEL});
    prompt_close(ui);
    ui_close_page(ui);
    marks_clear(ui);
    selection_clear(ui);
    ui_show_tab(ui, TAB_TIMELINE);
    ui->timeline.show_merged = false;
    ui->timeline.zoom = 0;
    g_free(ui->table.arrangement.filter);
    ui->table.arrangement = (Arrangement){.since = ui->wall.since, .sort = COLUMN_FINDING};
    selection_rearrange(ui);
}

void wall_set_title(const Ui *ui)
{
    g_autofree char *trouble = ui->table.worst ? header_trouble(ui, 0) : NULL;
    const char *state = ui_is_replay(ui) ? "REPLAY - " : clusters_any_stale(ui) ? "STALE - " : "";
    g_autofree char *title = g_strconcat(state, trouble ? trouble : "", trouble ? " - " : "",
                                         "rollscope ", ui->snapshot.context, NULL);
    terminal_set_title(ui->terminal, g_strchomp(title));
}
