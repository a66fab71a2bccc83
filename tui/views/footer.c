#include "tui/views/footer.h"

#include "tui/dispatch.h"
#include "tui/pages/findings.h"
#include "tui/selection.h"
#include "tui/tabs/tab.h"
#include "tui/views/confirm_dialog.h"
#include "tui/views/prompt.h"
#include "tui/widgets/widgets.h"

enum { NEWS_LINES = 3, LINGER_SECONDS = 30 };

/* Keys */

void footer_key(Sheet *sheet, const char *key, const char *label, bool usable)
{
    /* Brackets, since not every terminal can dim. */
    g_autofree char *text =
        usable ? g_strconcat(" ", label, NULL) : g_strconcat("(", key, " ", label, ")", NULL);
    if (sheet_measure(sheet, usable ? key : "") + sheet_measure(sheet, text) > sheet_room(sheet))
        return;
    sheet_put(sheet, STYLE_KEY, usable ? key : "");
    sheet_put(sheet, usable ? STYLE_TEXT : STYLE_DIM, text);
    sheet->x += 2;
}

/* These share their hint with the action after them: "j/k move". */
static bool is_paired(KeyAction action)
{
    return action == DO_DOWN || action == DO_PAGE_DOWN || action == DO_LEFT ||
           action == DO_ZOOM_IN || action == DO_FASTER || action == DO_SEEK_BACK ||
           action == DO_LOG_NEXT_MATCH;
}

void footer_hint(const Ui *ui, Sheet *sheet, KeyAction action, const char *label)
{
    const char *key = keymap_key(ui->options.keymap, action);
    const char *other = is_paired(action) ? keymap_key(ui->options.keymap, action + 1) : NULL;
    g_autofree char *keys = key ? g_strjoin("/", key, other, NULL) : NULL;
    if (keys)
        footer_key(sheet, g_str_equal(keys, "Left/Right") ? "←/→" : keys,
                   label ? label : binding_of(action)->label, true);
}

void footer_hint_commands(const Ui *ui, Sheet *sheet, const GPtrArray *commands)
{
    if (commands->len)
        footer_hint(ui, sheet, DO_COPY, "copy command");
    if (commands->len > 1)
        footer_hint(ui, sheet, DO_NEXT_TAB, "next");
}

static bool is_worth_a_hint(const Ui *ui, KeyAction action)
{
    bool scrolls = action == DO_PAGE_DOWN || (action == DO_DOWN && !tab_of(ui->tab)->act);
    if (scrolls && ui->tab != TAB_LOGS)
        return ui->place.scroll.lines > ui->place.scroll.height;
    return action != DO_REVEAL || ui->situation.mask;
}

static void hint_each(const Ui *ui, Sheet *sheet, const KeyAction *actions)
{
    for (; *actions; actions++)
        if (is_worth_a_hint(ui, *actions))
            footer_hint(ui, sheet, *actions, *actions == DO_FILTER && ui->open ? "search" : NULL);
}

/* The keys for canaries show only while they have something to act on. */
static bool is_timely(const Workload *workload, ActionType type)
{
    if (type < ACTION_PROMOTE)
        return true;
    if (!action_applies(workload, type) || !workload->canary)
        return false;
    return type == ACTION_RETRY ? workload->verdict == VERDICT_REJECTED : workload->canary->running;
}

static void hint_write(const Ui *ui, Sheet *sheet, const Workload *workload, KeyAction action)
{
    ActionType type = control_write_of(workload, action);
    const char *key = keymap_key(ui->options.keymap, action);
    if (!key || !is_timely(workload, type))
        return;
    footer_key(sheet, key, type == ACTION_RESUME ? "resume" : binding_of(action)->label,
               ui->handler.allows(workload, type, ui->handler.data));
}

static void hint_writes(const Ui *ui, Sheet *sheet, KeyAction first)
{
    const Workload *workload = control_subject(ui);
    for (KeyAction action = first; workload && action <= DO_RETRY && !ui_is_replay(ui); action++)
        hint_write(ui, sheet, workload, action);
}

static void hint_main(const Ui *ui, Sheet *sheet)
{
    const Workload *workload = selection_workload(ui);
    bool in_logs = workload && ui->tab == TAB_LOGS;
    if (ui->open || ui->merged || ui->place.cursor)
        footer_hint(ui, sheet, DO_BACK, ui->place.cursor ? "now" : NULL);
    else if (arrangement_hides(&ui->arrangement))
        footer_hint(ui, sheet, DO_BACK, "show all");
    if (ui_is_replay(ui)) {
        footer_hint(ui, sheet, DO_PLAY, ui->situation.replay.playing ? "pause" : NULL);
        hint_each(ui, sheet, (KeyAction[]){DO_NEXT_FINDING, DO_SEEK_BACK, DO_FASTER, 0});
    }
    if (!workload) {
        hint_each(ui, sheet, (KeyAction[]){DO_COMMAND, DO_ALL_NAMESPACES, DO_SOURCES, DO_QUIT, 0});
        return;
    }
    if (in_logs && ui->logs.search)
        footer_hint(ui, sheet, DO_LOG_NEXT_MATCH, "match");
    if (ui->open && !in_logs)
        footer_hint(ui, sheet, DO_NEXT_TAB, NULL);
    if (ui->open || in_logs)
        hint_each(ui, sheet, tab_of(ui->tab)->hints);
    if (!in_logs)
        hint_writes(ui, sheet, DO_PAUSE);
    if (workload->findings->len)
        footer_hint(ui, sheet, DO_FINDINGS, NULL);
    if (ui->open)
        return;
    hint_each(ui, sheet, (KeyAction[]){DO_OPEN, DO_NEXT_TAB, DO_FILTER, DO_DIFF, 0});
    if (!in_logs && !ui_is_replay(ui))
        footer_hint(ui, sheet, DO_LOGS, NULL);
    hint_each(ui, sheet, (KeyAction[]){DO_MERGE, DO_TROUBLE, DO_SORT, DO_COMMAND, DO_QUIT, 0});
}

static void hint_page(const Ui *ui, Sheet *sheet)
{
    footer_hint(ui, sheet, DO_BACK, NULL);
    if (ui->page_scroll.lines > ui->page_scroll.height)
        footer_hint(ui, sheet, DO_DOWN, "scroll");
    const Workload *workload = selection_workload(ui);
    if (ui->page != PAGE_FINDINGS || !workload)
        return;
    g_autoptr(GPtrArray) commands = findings_commands(workload);
    footer_hint_commands(ui, sheet, commands);
    hint_writes(ui, sheet, DO_ROLLBACK);
}

static Sheet begin_bar(const Ui *ui, Box box)
{
    Sheet sheet = sheet_on(ui->canvas, box);
    sheet_line(&sheet);
    sheet_shade(&sheet, STYLE_BAR);
    return sheet;
}

void footer_draw_keys(const Ui *ui, Box line)
{
    if (!ui->prompt && !ui->situation.preview && ui->page != PAGE_HELP) {
        Sheet trial = sheet_trial(ui->canvas, line.width);
        footer_hint(ui, &trial, DO_HELP, NULL);
        Sheet corner = begin_bar(ui, box_cut_right(&line, trial.x - 1));
        footer_hint(ui, &corner, DO_HELP, NULL);
    }
    Sheet sheet = begin_bar(ui, line);
    if (ui->prompt)
        prompt_draw(ui, &sheet);
    else if (ui->situation.preview)
        dialog_draw_keys(ui, &sheet);
    else if (ui->page)
        hint_page(ui, &sheet);
    else
        hint_main(ui, &sheet);
}

/* News */

static bool is_settled(const Workload *workload)
{
    return workload->state >= STATE_PAUSED && !(workload->canary && workload->canary->running);
}

/* NULL once there is nothing more to report. */
static const Workload *followed_workload(Ui *ui)
{
    Following *following = &ui->following;
    const Workload *workload =
        following->uid ? model_workload(ui->situation.model, following->uid) : NULL;
    if (workload && (!is_settled(workload) || workload->stale_since))
        following->busy = ui->situation.now;
    if (workload && ui->situation.now - following->busy <= LINGER_SECONDS)
        return workload;
    selection_stop_following(ui);
    return NULL;
}

static void draw_following(const Ui *ui, Sheet *sheet, const Workload *workload)
{
    g_autofree char *state = rows_cell(workload, COLUMN_STATE);
    g_autofree char *pods = rows_cell(workload, COLUMN_NEW);
    g_autofree char *progress = g_strdup_printf("Now %s, %s new pods ready.", state, pods);
    sheet_line(sheet);
    sheet_sign(sheet, STYLE_GOOD, GLYPH_GOOD);
    int indent = sheet->x;
    sheet_flow(sheet, STYLE_TEXT, ui->following.message, indent, NEWS_LINES - 1);
    if (sheet_measure(sheet, progress) >= sheet_room(sheet)) {
        sheet_line(sheet);
        sheet->x = indent - 1;
    }
    sheet->x++;
    sheet_put(sheet, workload->stale_since ? STYLE_STALE : part_state_style(workload->state),
              progress);
}

static void draw_news(Ui *ui, Sheet *sheet)
{
    const Notice *notice = &ui->notice;
    const Workload *followed = followed_workload(ui);
    if (notice->text && g_get_monotonic_time() < notice->until) {
        sheet_line(sheet);
        part_severity_sign(sheet, notice->severity);
        part_prose(sheet, part_severity_style(notice->severity), notice->text, NEWS_LINES);
    } else if (followed && !ui->situation.preview) {
        draw_following(ui, sheet, followed);
    }
}

Box footer_draw_news(Ui *ui, Box *screen)
{
    Box line = box_cut_bottom(screen, 1);
    Sheet trial = sheet_trial(ui->canvas, screen->width);
    draw_news(ui, &trial);
    Sheet sheet = sheet_on(ui->canvas, box_cut_bottom(screen, trial.lines));
    draw_news(ui, &sheet);
    return line;
}
