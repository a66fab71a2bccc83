#include "tui/ui.h"

#include "tui/dispatch.h"
#include "tui/frame.h"
#include "tui/pages/page.h"
#include "tui/selection.h"
#include "tui/tabs/logs.h"
#include "tui/views/prompt.h"

enum {
    FRAME_PAUSE_MS = 20,
    LONG_WORK_MS = 3,
    REST_FACTOR =
        8, /* Work that took so long waits that many times as long before it runs again. */
    NOTICE_SECONDS = 6,
};

/* Frames */

static void draw_by(Ui *ui, gint64 time)
{
    gint64 planned = g_source_get_ready_time(ui->next_frame);
    if (planned < 0 || time < planned)
        g_source_set_ready_time(ui->next_frame, time);
}

static void look_around(Ui *ui)
{
    ui->snapshot = (UiSnapshot){0};
    ui->handler.describe(&ui->snapshot, ui->handler.data);
}

static void draw(Ui *ui)
{
    g_source_set_ready_time(ui->next_frame, -1);
    if (terminal_is_lent(ui->terminal))
        return;
    look_around(ui);
    selection_update(ui);
    logs_keep_up(ui);

    gint64 began = g_get_monotonic_time();
    frame_draw(ui);
    gint64 now = g_get_monotonic_time();
    ui->hurried = false;
    ui->rest_until = now + CLAMP(2 * (now - began), FRAME_PAUSE_MS * G_TIME_SPAN_MILLISECOND,
                                 G_TIME_SPAN_SECOND / 4);
    /* For the clock and the ages. */
    draw_by(ui, now + G_USEC_PER_SEC - g_get_real_time() % G_USEC_PER_SEC);
}

static gboolean on_frame_due(G_GNUC_UNUSED GSource *source, G_GNUC_UNUSED GSourceFunc callback,
                             gpointer data)
{
    draw(data);
    return G_SOURCE_CONTINUE;
}

void ui_changed(Ui *ui)
{
    draw_by(ui, ui->rest_until);
}

bool ui_is_due(Ui *ui, const Throttle *throttle, bool each_second)
{
    if (throttle->forced)
        return true;
    if (throttle->version == model_version(ui->snapshot.model) &&
        (!each_second || throttle->time == ui->snapshot.now))
        return false;
    if (!ui->hurried && g_get_monotonic_time() >= throttle->not_before)
        return true;
    draw_by(ui, throttle->not_before);
    return false;
}

void ui_did(Ui *ui, Throttle *throttle, gint64 began)
{
    gint64 now = g_get_monotonic_time();
    ui->hurried |= now - began > LONG_WORK_MS * G_TIME_SPAN_MILLISECOND;
    *throttle = (Throttle){model_version(ui->snapshot.model), ui->snapshot.now,
                           now + MIN(REST_FACTOR * (now - began), G_TIME_SPAN_SECOND)};
}

/* The terminal */

static void on_pressed(const GArray *events, void *data)
{
    Ui *ui = data;
    look_around(ui);
    for (guint i = 0; i < events->len && !terminal_is_lent(ui->terminal); i++)
        dispatch_key(ui, &g_array_index(events, KeyEvent, i));
    ui->hurried = true;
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

void ui_copy(Ui *ui, const char *text)
{
    terminal_copy(ui->terminal, text);
    ui_say(ui, SEVERITY_INFO, "Sent to the terminal's clipboard: %s", text);
}

/* Life */

Ui *ui_new(const UiOptions *options, const UiHandler *handler, GError **error)
{
    static GSourceFuncs frame_funcs = {.dispatch = on_frame_due};
    Ui *ui = g_new0(Ui, 1);
    ui->terminal = terminal_open(&(TerminalOptions){theme_has_rgb(options->theme), !options->kiosk},
                                 &(TerminalHandler){on_pressed, on_exposed, on_ended, ui}, error);
    if (!ui->terminal) {
        g_free(ui);
        return NULL;
    }
    ui->options = *options;
    ui->handler = *handler;
    ui->zone = options->utc ? g_time_zone_new_utc() : g_time_zone_new_local();
    ui->canvas = canvas_new(options->theme);
    ui->arrangement.sort = COLUMN_FINDING;
    ui->typed = g_string_new(NULL);
    ui->logs.book = log_buffer_new();
    ui->next_frame = g_source_new(&frame_funcs, sizeof(GSource));
    g_source_set_callback(ui->next_frame, NULL, ui, NULL);
    /* Ahead of the network, and behind the keys: one typed before a frame is read before it. */
    g_source_set_priority(ui->next_frame, G_PRIORITY_DEFAULT - 1);
    g_source_attach(ui->next_frame, NULL);
    ui_reset(ui);
    return ui;
}

void ui_free(Ui *ui)
{
    g_source_destroy(ui->next_frame);
    g_source_unref(ui->next_frame);
    terminal_close(ui->terminal);
    canvas_free(ui->canvas);
    selection_clear(ui);
    page_close(ui);
    prompt_close(ui);
    logs_clear(&ui->logs);
    log_buffer_free(ui->logs.book);
    rows_free(ui->rows);
    g_clear_pointer(&ui->merged_timeline, merged_timeline_free);
    g_time_zone_unref(ui->zone);
    g_string_free(ui->typed, TRUE);
    g_free(ui->arrangement.filter);
    g_free(ui->home);
    g_free(ui->notice.text);
    g_free(ui);
}

void ui_reset(Ui *ui)
{
    look_around(ui);
    g_clear_pointer(&ui->rows, rows_free);
    g_clear_pointer(&ui->merged_timeline, merged_timeline_free);
    ui->rows = rows_new(ui->handler.selects, ui->handler.data);
    selection_rearrange(ui);
    /* A seek shows the same workloads at another time. */
    if (!ui_is_replay(ui)) {
        selection_clear(ui);
        logs_clear(&ui->logs);
        page_close(ui);
    }
    ui->place.cursor = 0;
    ui_changed(ui);
}

/* To and from the owner */

void ui_intend(Ui *ui, const Intent *intent)
{
    ui->handler.carry_out(intent, ui->handler.data);
    look_around(ui);
}

void ui_preview_changed(Ui *ui)
{
    ui->dialog.drawn_at = 0;
    if (ui->prompt == PROMPT_NAME)
        prompt_close(ui);
    ui_changed(ui);
}

void ui_say(Ui *ui, Severity severity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(ui->notice.text);
    gint64 seconds = severity >= SEVERITY_WARNING ? 3 * NOTICE_SECONDS : NOTICE_SECONDS;
    ui->notice = (Notice){text_clean(text, -1), severity,
                          g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND};
    ui_changed(ui);
}

LogBuffer *ui_log_buffer(const Ui *ui)
{
    return ui->logs.book;
}

/* The situation */

ClockText ui_format_time(const Ui *ui, Time time, const char *format)
{
    ClockText clock = {"?"};
    g_autoptr(GDateTime) utc = time ? g_date_time_new_from_unix_utc(time) : NULL;
    g_autoptr(GDateTime) zoned = utc ? g_date_time_to_timezone(utc, ui->zone) : NULL;
    g_autofree char *text = zoned ? g_date_time_format(zoned, format) : NULL;
    if (text)
        g_strlcpy(clock.text, text, sizeof clock.text);
    return clock;
}

ClockText ui_clock(const Ui *ui, Time time)
{
    gint64 age = ui->snapshot.now - time;
    return ui_format_time(ui, time, age < DAY ? "%T" : age < 6 * DAY ? "%a %R" : "%b %d");
}

TextSpan ui_age(const Ui *ui, Time time)
{
    return time ? text_span(MAX(ui->snapshot.now - time, 0)) : (TextSpan){"?"};
}

bool ui_may_reveal(Ui *ui)
{
    if (!ui->snapshot.mask)
        ui_say(ui, SEVERITY_INFO, "%s",
               ui_is_replay(ui) ? "A recording holds no values." : "A kiosk reveals no values.");
    return ui->snapshot.mask != NULL;
}

bool ui_is_replay(const Ui *ui)
{
    return ui->snapshot.replay.speed > 0;
}

bool ui_spans_namespaces(const Ui *ui)
{
    return !ui->snapshot.namespaces || ui->snapshot.namespaces[1];
}
