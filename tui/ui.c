#include "tui/ui.h"

#include "tui/dispatch.h"
#include "tui/frame.h"
#include "tui/pages/group.h"
#include "tui/pages/yaml.h"
#include "tui/selection.h"
#include "tui/tabs/logs.h"
#include "tui/views/command_prompt.h"
#include "tui/views/footer.h"
#include "tui/views/header.h"
#include "tui/views/incidents.h"
#include "util/os.h"

/* What a screen does for those who only glance at it. */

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
    ui_changed(ui);
}

/* Puts the count of the trouble in the terminal's title. */
static void wall_set_title(const Ui *ui)
{
    g_autofree char *trouble = ui->table.worst ? header_trouble(ui, 0) : NULL;
    const char *state = ui_is_replay(ui) ? "REPLAY - " : clusters_any_stale(ui) ? "STALE - " : "";
    g_autofree char *title = g_strconcat(state, trouble ? trouble : "", trouble ? " - " : "",
                                         "rollscope ", ui->snapshot.context, NULL);
    terminal_set_title(ui->terminal, g_strchomp(title));
}

/* The dashboard's screen. */

enum { FRAME_PAUSE_MS = 20, LOG_PAUSE_MS = 100, STILL_SECONDS = 10 };

/* Frames */

/* If a second has passed and moved only the clock, the screen has no age in seconds. The next
 * seconds then draw only the top bar, unless a frame is asked for. */
static void draw_frame(Ui *ui, gint64 now)
{
    FrameState *frame = &ui->frame;
    if (now < frame->still_until) {
        frame_draw_bar(ui);
        return;
    }
    bool still = !frame_draw(ui) && ui->snapshot.now > frame->drawn_at;
    bool expects_change = g_source_get_ready_time(frame->source) >= 0 || now < ui->notice.until ||
                          ui->snapshot.preview;
    frame->drawn_at = ui->snapshot.now;
    if (still && !expects_change)
        frame->still_until = now + STILL_SECONDS * G_TIME_SPAN_SECOND;
}

static void draw(Ui *ui)
{
    g_source_set_ready_time(ui->frame.source, -1);
    g_source_set_ready_time(ui->frame.clock, -1);
    if (terminal_is_lent(ui->terminal))
        return;
    ui_refresh_snapshot(ui);
    wall_return(ui, g_get_monotonic_time());
    selection_update(ui);
    wall_set_title(ui);
    logs_update(ui);
    if (ui->handler.shows && selection_workload(ui))
        ui->handler.shows(selection_workload(ui), ui->handler.data);

    gint64 began = g_get_monotonic_time();
    draw_frame(ui, began);
    gint64 now = g_get_monotonic_time();
    ui->frame.defer_work = false;
    ui->frame.not_before = now + CLAMP(2 * (now - began), FRAME_PAUSE_MS * G_TIME_SPAN_MILLISECOND,
                                       G_TIME_SPAN_SECOND / 4);
    g_source_set_ready_time(ui->frame.clock,
                            now + G_USEC_PER_SEC - g_get_real_time() % G_USEC_PER_SEC);
}

static gboolean on_frame_due(G_GNUC_UNUSED GSource *source, G_GNUC_UNUSED GSourceFunc callback,
                             gpointer data)
{
    draw(data);
    return G_SOURCE_CONTINUE;
}

static GSource *frame_timer_new(Ui *ui)
{
    static GSourceFuncs funcs = {.dispatch = on_frame_due};
    GSource *timer = g_source_new(&funcs, sizeof(GSource));
    g_source_set_callback(timer, NULL, ui, NULL);
    /* Frames run before network events but after keys, so that a key typed before a frame is
     * read before that frame is drawn. */
    g_source_set_priority(timer, G_PRIORITY_DEFAULT - 1);
    g_source_attach(timer, NULL);
    g_source_unref(timer); /* The main context holds it until g_source_destroy(). */
    return timer;
}

/* The terminal */

static void on_pressed(const GArray *events, void *data)
{
    Ui *ui = data;
    ui_refresh_snapshot(ui);
    ui->wall.pressed_at = g_get_monotonic_time();
    for (guint i = 0; i < events->len && !terminal_is_lent(ui->terminal); i++)
        dispatch_key(ui, &g_array_index(events, KeyEvent, i));
    ui->frame.defer_work = true;
    ui->frame.still_until = 0;
    draw(ui);
}

static void on_exposed(void *data)
{
    ui_changed(data);
}

static void on_ended(void *data)
{
    ui_intend(data, &(Intent){INTENT_QUIT});
}

void ui_lend_terminal(Ui *ui)
{
    ui->dialog.drawn_at = 0;
    terminal_lend(ui->terminal);
}

void ui_reclaim_terminal(Ui *ui)
{
    terminal_reclaim(ui->terminal);
}

void ui_ring(Ui *ui)
{
    terminal_ring(ui->terminal);
}

/* Creating and freeing */

Ui *ui_new(const UiOptions *options, const UiHandler *handler, GError **error)
{
    Ui *ui = g_new0(Ui, 1);
    ui->terminal = terminal_open(&(TerminalOptions){theme_has_rgb(options->theme), !options->kiosk},
                                 &(TerminalHandler){on_pressed, on_exposed, on_ended, ui}, error);
    if (!ui->terminal) {
        g_free(ui);
        return NULL;
    }
    ui->options = *options;
    ui->handler = *handler;
    ui->zone = options->utc ? g_time_zone_new_utc() : g_time_zone_ref(os_time_zone());
    ui->canvas = canvas_new(options->theme);
    ui->table.arrangement.sort = COLUMN_FINDING;
    ui->table.incidents = g_ptr_array_new_with_free_func(g_free);
    ui->table.incident_clusters = g_array_new(FALSE, FALSE, sizeof(int));
    ui->prompt.text = g_string_new(NULL);
    ui->logs.buffer = log_buffer_new();
    ui->logs.buffer->masks = options->kiosk;
    ui->frame.source = frame_timer_new(ui);
    ui->frame.clock = frame_timer_new(ui);
    ui_reset(ui);
    return ui;
}

void ui_free(Ui *ui)
{
    g_source_destroy(ui->frame.source);
    g_source_destroy(ui->frame.clock);
    terminal_close(ui->terminal);
    canvas_free(ui->canvas);
    marks_clear(ui);
    selection_clear(ui);
    incident_clear_hint(ui);
    ui_close_page(ui);
    prompt_close(ui);
    command_prompt_clear(ui);
    logs_clear(&ui->logs);
    log_buffer_free(ui->logs.buffer);
    rows_free(ui->table.rows);
    g_ptr_array_unref(ui->table.incidents);
    g_array_unref(ui->table.incident_clusters);
    g_clear_pointer(&ui->timeline.merged, merged_timeline_free);
    g_time_zone_unref(ui->zone);
    g_string_free(ui->prompt.text, TRUE);
    g_free(ui->table.arrangement.filter);
    g_free(ui->previous_namespaces);
    g_free(ui->notice.text);
    g_free(ui);
}

void ui_reset(Ui *ui)
{
    ui_refresh_snapshot(ui);
    g_clear_pointer(&ui->table.rows, rows_free);
    g_clear_pointer(&ui->timeline.merged, merged_timeline_free);
    ui->table.rows = rows_new(ui->handler.selects, ui->handler.data);
    rows_use_cluster(ui->table.rows, ui->snapshot.cluster);
    selection_rearrange(ui);
    /* In a replay, a reset is a seek. The workloads are the same, so the selection stays. */
    if (!ui_is_replay(ui)) {
        selection_clear(ui);
        marks_clear(ui);
        logs_clear(&ui->logs);
        ui_close_page(ui);
    }
    incident_clear_hint(ui);
    ui->cursor.time = 0;
    ui_changed(ui);
}

/* The owner's calls */

void ui_preview_changed(Ui *ui)
{
    ui->dialog.drawn_at = 0;
    if (ui->prompt.shown && ui->prompt.shown->confirms_write)
        prompt_close(ui);
    ui_changed(ui);
}

LogBuffer *ui_log_buffer(const Ui *ui)
{
    return ui->logs.buffer;
}

void ui_log_grew(Ui *ui)
{
    ui_draw_by(ui, ui->frame.not_before + LOG_PAUSE_MS * G_TIME_SPAN_MILLISECOND);
}

void ui_select(Ui *ui, const char *uid, bool open)
{
    selection_pin(ui, uid);
    ui->detail.open |= open;
    ui_changed(ui);
}

void ui_show_group(Ui *ui, const ObjectRef *cause, const char *release_id)
{
    ui_refresh_snapshot(ui);
    group_page_open(ui, cause, release_id);
    ui_changed(ui);
}

void ui_follow(Ui *ui, GStrv uids, const char *message)
{
    selection_stop_following(ui);
    Time now = ui->snapshot.now;
    ui->following = (Following){uids, text_clean(message, -1), now, ui->snapshot.cluster};
    ui_select(ui, uids[0], false);
    ui->detail.tab = TAB_TIMELINE;
    ui->detail.open = ui->timeline.show_merged = false;
    ui->cursor.time = 0;
}

void ui_show_since(Ui *ui, gint64 seconds)
{
    ui->table.arrangement.since = seconds;
    if (!ui->wall.pressed_at)
        ui->wall.since = seconds;
    selection_rearrange(ui);
}

void ui_show_text(Ui *ui, const char *text)
{
    yaml_page_set_text(ui, text);
}

void ui_show_error(Ui *ui, const char *message)
{
    yaml_page_set_error(ui, message);
}
