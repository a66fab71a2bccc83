#include "tui/views/prompt.h"

#include "tui/selection.h"
#include "tui/tabs/logs.h"
#include "tui/views/colon_commands.h"
#include "tui/views/confirm_dialog.h"

#include <string.h>

enum { LONGEST_LINE = 512 };

void prompt_open(Ui *ui, PromptId prompt)
{
    prompt_close(ui);
    ui->prompt = prompt;
}

void prompt_close(Ui *ui)
{
    ui->prompt = PROMPT_NONE;
    g_string_truncate(ui->typed, 0);
    g_clear_pointer(&ui->stem, g_free);
}

static void apply_filter(Ui *ui, const char *text)
{
    g_free(ui->arrangement.filter);
    ui->arrangement.filter = *text ? g_strdup(text) : NULL;
    selection_rearrange(ui);
}

static void complete(Ui *ui, int direction)
{
    if (!ui->stem)
        ui->stem = g_strdup(ui->typed->str);
    g_autoptr(GPtrArray) lines = commands_complete(ui, ui->stem);
    guint at = 0;
    if (g_ptr_array_find_with_equal_func(lines, ui->typed->str, g_str_equal, &at))
        at = (at + lines->len + direction) % lines->len;
    if (lines->len)
        g_string_assign(ui->typed, lines->pdata[at]);
}

static void accept(Ui *ui, const KeyEvent *event)
{
    PromptId prompt = ui->prompt;
    g_autofree char *text = g_strdup(ui->typed->str);
    prompt_close(ui);
    if (prompt == PROMPT_NAME) {
        dialog_confirm_name(ui, event, text);
    } else if (prompt == PROMPT_SEARCH) {
        logs_search(ui, text);
    } else if (prompt == PROMPT_FILTER) {
        apply_filter(ui, text);
    } else if (!commands_run(ui, text)) {
        prompt_open(ui, PROMPT_COMMAND);
        g_string_printf(ui->typed, "%s ", g_strstrip(text));
    }
}

static bool edit(GString *typed, Key key)
{
    if (key == INPUT_BACKSPACE && typed->len) {
        g_string_truncate(typed, g_utf8_prev_char(typed->str + typed->len) - typed->str);
    } else if (key == INPUT_CONTROL('U') || key == INPUT_CONTROL('W')) {
        const char *space = key == INPUT_CONTROL('W') ? strrchr(typed->str, ' ') : NULL;
        g_string_truncate(typed, space ? space - typed->str : 0);
    } else if (key < INPUT_UP && g_unichar_isprint(key) && typed->len < LONGEST_LINE) {
        g_string_append_unichar(typed, key);
    } else {
        return false;
    }
    return true;
}

void prompt_handle_key(Ui *ui, const KeyEvent *event)
{
    Key key = event->key;
    if (event->pasted && (ui->prompt == PROMPT_NAME || key < ' ' || key >= INPUT_UP))
        return;
    if (key == INPUT_ENTER) {
        accept(ui, event);
    } else if (key == INPUT_ESCAPE || (key == INPUT_BACKSPACE && !ui->typed->len)) {
        if (ui->prompt == PROMPT_FILTER)
            apply_filter(ui, "");
        prompt_close(ui);
    } else if ((key == INPUT_TAB || key == INPUT_BACK_TAB) && ui->prompt == PROMPT_COMMAND) {
        complete(ui, key == INPUT_TAB ? 1 : -1);
    } else if (edit(ui->typed, key)) {
        g_clear_pointer(&ui->stem, g_free);
        if (ui->prompt == PROMPT_FILTER)
            apply_filter(ui, ui->typed->str);
    }
}

static void draw_offers(const Ui *ui, LineWriter *writer)
{
    g_autoptr(GPtrArray) lines = commands_complete(ui, ui->stem ? ui->stem : ui->typed->str);
    if (lines->len)
        writer_put(writer, STYLE_KEY, "   Tab");
    EACH (const char, line, lines) {
        const char *space = strchr(line, ' ');
        if (!writer_room(writer))
            break;
        writer_printf(writer, g_str_equal(line, ui->typed->str) ? STYLE_STRONG : STYLE_DIM, " %s ",
                      space ? space + 1 : line);
    }
}

void prompt_draw(const Ui *ui, LineWriter *writer)
{
    if (ui->prompt == PROMPT_NAME) {
        writer_put(writer, STYLE_WARNING, "Type ");
        writer_put(writer, STYLE_STRONG, ui->snapshot.preview ? ui->snapshot.preview->name : "");
        writer_put(writer, STYLE_WARNING, " and press Enter: ");
    } else {
        writer_put(writer, STYLE_KEY, ui->prompt == PROMPT_COMMAND ? ":" : "/");
    }
    const char *tail = ui->typed->str;
    while (*tail && writer_measure(writer, tail) >= writer_room(writer))
        tail = g_utf8_next_char(tail);
    writer_put(writer, STYLE_TEXT, tail);
    writer_glyph(writer, STYLE_KEY, GLYPH_CURSOR);
    if (ui->prompt == PROMPT_COMMAND)
        draw_offers(ui, writer);
    else if (ui->prompt == PROMPT_FILTER && !ui->typed->len)
        writer_put(writer, STYLE_DIM, "   words of a name, state or finding; !word leaves out");
}
