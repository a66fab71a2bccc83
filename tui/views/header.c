#include "tui/views/header.h"

#include "tui/widgets/widgets.h"

#include <string.h>

enum { LONGEST_SCOPE = 60, STALE_LINES = 2 };

static bool holds_workloads(const Resource *resource)
{
    for (guint i = 0; kind_at(i); i++)
        if (kind_at(i)->resource == resource && !kind_at(i)->claims)
            return true;
    return false;
}

char *header_sources(const Ui *ui, SourceState state, bool only_workloads)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    EACH (const Source, source, model_sources(ui->situation.model))
        if (source->state == state && (!only_workloads || holds_workloads(source->resource)) &&
            !g_ptr_array_find(names, source->resource->plural, NULL))
            g_ptr_array_add(names, (char *)source->resource->plural);
    g_ptr_array_add(names, NULL);
    return names->len > 1 ? g_strjoinv(", ", (char **)names->pdata) : NULL;
}

const char *header_reason(const Ui *ui, SourceState state)
{
    EACH (const Source, source, model_sources(ui->situation.model))
        if (source->state == state && source->message)
            return source->message;
    return NULL;
}

static bool any_source(const Ui *ui, SourceState state)
{
    g_autofree char *names = header_sources(ui, state, false);
    return names != NULL;
}

static void draw_badge(Sheet *sheet, Style style, const char *text)
{
    sheet_printf(sheet, style, " %s ", text);
    sheet->x++;
}

static void draw_status(const Ui *ui, Sheet *sheet)
{
    const Situation *situation = &ui->situation;
    if (situation->recording)
        draw_badge(sheet, STYLE_BADGE, "REC");
    if (ui_is_replay(ui)) {
        draw_badge(sheet, STYLE_BADGE, "REPLAY");
        sheet_put(sheet, STYLE_STRONG, ui_format_time(ui, situation->now, "%F %T").text);
    } else {
        if (situation->read_only)
            draw_badge(sheet, STYLE_BADGE, "READ-ONLY");
        if (model_stale_since(situation->model)) {
            draw_badge(sheet, STYLE_ALARM, "STALE");
        } else if (!model_synced(situation->model) || any_source(ui, SOURCE_LOADING)) {
            sheet_sign(sheet, STYLE_BUSY, GLYPH_LOADING);
            sheet_put(sheet, STYLE_BUSY, "loading ");
        } else if (any_source(ui, SOURCE_LIVE)) {
            sheet_sign(sheet, STYLE_GOOD, GLYPH_LIVE);
            sheet_put(sheet, STYLE_GOOD, "live ");
        } else {
            draw_badge(sheet, STYLE_ALARM, "NO ACCESS");
        }
        sheet_printf(sheet, STYLE_TEXT, " %s", ui_clock(ui, situation->now).text);
    }
    if (ui->options.utc)
        sheet_put(sheet, STYLE_DIM, " UTC");
}

/* A long context loses its start: in "arn:aws:eks:…:cluster/prod" only the end tells. */
static void draw_context(const Ui *ui, Sheet *sheet, int width)
{
    g_autofree char *context = text_clean(ui->situation.context, -1);
    const char *tail = context;
    if (sheet_measure(sheet, context) > width) {
        while (*tail && sheet_measure(sheet, tail) + sheet_measure(sheet, "…") > width)
            tail = g_utf8_next_char(tail);
        sheet_put(sheet, STYLE_STRONG, "…");
    }
    sheet_put(sheet, STYLE_STRONG, tail);
    if (*context)
        sheet_put(sheet, STYLE_DIM, " / ");
}

/* Several namespaces are counted if they cannot all be named. */
static char *describe_scope(const Ui *ui, int room)
{
    char **namespaces = (char **)ui->situation.namespaces;
    if (!namespaces)
        return g_strdup("all namespaces");
    g_autofree char *names = g_strjoinv(",", namespaces);
    if (namespaces[1] && (int)strlen(names) > MIN(room, LONGEST_SCOPE))
        return g_strdup_printf("%u namespaces", g_strv_length(namespaces));
    return text_clean(names, -1);
}

static void draw_scope(const Ui *ui, Sheet *sheet)
{
    sheet_put(sheet, STYLE_TITLE, "rollscope  ");
    int room = sheet_room(sheet) - (int)strlen(" / ");
    g_autofree char *scope = describe_scope(ui, room - (int)strlen(ui->situation.context));
    draw_context(ui, sheet, MAX(room - sheet_measure(sheet, scope), room / 2));
    sheet_put(sheet, STYLE_STRONG, scope);

    if (ui->options.selector) {
        g_autofree char *selector = text_clean(ui->options.selector, -1);
        sheet_printf(sheet, STYLE_TEXT, "  -l %s", selector);
    }
    g_autofree char *absent = header_sources(ui, SOURCE_ABSENT, false);
    g_autofree char *remark = absent ? g_strconcat("   absent: ", absent, NULL) : NULL;
    if (sheet_measure(sheet, remark) <= sheet_room(sheet))
        sheet_put(sheet, STYLE_DIM, remark);
}

static void draw_bar(const Ui *ui, Box line)
{
    Sheet trial = sheet_trial(ui->canvas, line.width);
    draw_status(ui, &trial);
    Sheet status = sheet_on(ui->canvas, box_cut_right(&line, trial.x + 1));
    sheet_line(&status);
    sheet_shade(&status, STYLE_BAR);
    draw_status(ui, &status);

    Sheet scope = sheet_on(ui->canvas, line);
    sheet_line(&scope);
    sheet_shade(&scope, STYLE_BAR);
    draw_scope(ui, &scope);
}

static void draw_progress(const Ui *ui, Sheet *sheet)
{
    const Replay *replay = &ui->situation.replay;
    bool ended = !replay->playing && ui->situation.now >= replay->last;
    g_autofree char *mode = g_strdup_printf("%s %dx",
                                            replay->playing ? "playing"
                                            : ended         ? "ended"
                                                            : "paused",
                                            replay->speed);
    sheet_line(sheet);
    sheet_sign(sheet, STYLE_KEY, replay->playing ? GLYPH_PLAYING : GLYPH_PAUSED);
    sheet_cell(sheet, STYLE_STRONG, strlen("playing 1024x"), mode);

    const char *format = replay->last - replay->first < DAY ? "%T" : "%b %d %R";
    ClockText last = ui_format_time(ui, replay->last, format);
    sheet_printf(sheet, STYLE_DIM, "%s ", ui_format_time(ui, replay->first, format).text);
    int width = sheet_room(sheet) - (int)strlen(last.text) - 1;
    gint64 done =
        (ui->situation.now - replay->first) * (width - 1) / MAX(replay->last - replay->first, 1);
    for (int i = 0; i < width; i++)
        sheet_glyph(sheet, i <= done ? STYLE_BUSY : STYLE_BORDER,
                    i < done    ? GLYPH_TRACK
                    : i == done ? GLYPH_CHANGE
                                : GLYPH_RULE);
    sheet_printf(sheet, STYLE_DIM, " %s", last.text);
}

static void draw_stale(const Ui *ui, Sheet *sheet, Time since)
{
    g_autofree char *names = header_sources(ui, SOURCE_STALE, false);
    const char *reason = header_reason(ui, names ? SOURCE_STALE : SOURCE_FORBIDDEN);
    sheet_line(sheet);
    sheet_shade(sheet, STYLE_ALARM);
    int indent = sheet->x;
    sheet_printf(sheet, STYLE_TEXT, "%s since %s (%s)",
                 ui_is_replay(ui) ? "The recording was stale" : "Data is stale",
                 ui_clock(ui, since).text, ui_age(ui, since).text);
    if (names && any_source(ui, SOURCE_LIVE) && sheet_measure(sheet, names) < sheet_room(sheet) / 2)
        sheet_printf(sheet, STYLE_TEXT, " for %s", names);
    sheet_put(sheet, STYLE_TEXT, ": ");
    sheet_flow(sheet, STYLE_TEXT, reason ? reason : "reconnecting", indent, STALE_LINES);
}

void header_draw(Ui *ui, Box *screen)
{
    draw_bar(ui, box_cut_top(screen, 1));

    Sheet sheet = sheet_on(ui->canvas, *screen);
    if (ui_is_replay(ui))
        draw_progress(ui, &sheet);
    Time stale_since = model_stale_since(ui->situation.model);
    if (stale_since)
        draw_stale(ui, &sheet, stale_since);
    g_autofree char *forbidden = header_sources(ui, SOURCE_FORBIDDEN, false);
    if (forbidden) {
        sheet_line(&sheet);
        part_severity_sign(&sheet, SEVERITY_WARNING);
        sheet_printf(&sheet, STYLE_WARNING, "forbidden: %s", forbidden);
    }
    box_cut_top(screen, sheet.lines);
}
