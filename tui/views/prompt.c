#include "tui/views/prompt.h"

#include <string.h>

enum { MAX_LINE = 512 };

void prompt_open(Ui *ui, const Prompt *prompt)
{
    prompt_close(ui);
    ui->prompt.shown = prompt;
}

void prompt_close(Ui *ui)
{
    ui->prompt.shown = NULL;
    g_string_truncate(ui->prompt.text, 0);
    g_clear_pointer(&ui->prompt.before_completion, g_free);
}

static void complete(Ui *ui, int direction)
{
    if (!ui->prompt.before_completion)
        ui->prompt.before_completion = g_strdup(ui->prompt.text->str);
    g_autoptr(GPtrArray) lines = ui->prompt.shown->complete(ui, ui->prompt.before_completion);
    guint at = 0;
    if (g_ptr_array_find_with_equal_func(lines, ui->prompt.text->str, g_str_equal, &at))
        at = (at + lines->len + direction) % lines->len;
    if (lines->len)
        g_string_assign(ui->prompt.text, lines->pdata[at]);
}

static void accept(Ui *ui, const KeyEvent *event)
{
    const Prompt *prompt = ui->prompt.shown;
    g_autofree char *text = g_strdup(ui->prompt.text->str);
    prompt_close(ui);
    prompt->accept(ui, text, event);
}

static bool edit(GString *typed, Key key)
{
    if (key == INPUT_BACKSPACE && typed->len) {
        g_string_truncate(typed, g_utf8_prev_char(typed->str + typed->len) - typed->str);
    } else if (key == INPUT_CONTROL('U') || key == INPUT_CONTROL('W')) {
        const char *space = key == INPUT_CONTROL('W') ? strrchr(typed->str, ' ') : NULL;
        g_string_truncate(typed, space ? space - typed->str : 0);
    } else if (key < INPUT_UP && g_unichar_isprint(key) && typed->len < MAX_LINE) {
        g_string_append_unichar(typed, key);
    } else {
        return false;
    }
    return true;
}

void prompt_handle_key(Ui *ui, const KeyEvent *event)
{
    const Prompt *prompt = ui->prompt.shown;
    Key key = event->key;
    if (event->pasted && (prompt->confirms_write || key < ' ' || key >= INPUT_UP))
        return;
    if (key == INPUT_ENTER) {
        accept(ui, event);
    } else if (key == INPUT_ESCAPE || (key == INPUT_BACKSPACE && !ui->prompt.text->len)) {
        if (prompt->changed)
            prompt->changed(ui, "");
        prompt_close(ui);
    } else if ((key == INPUT_TAB || key == INPUT_BACK_TAB) && prompt->complete) {
        complete(ui, key == INPUT_TAB ? 1 : -1);
    } else if (edit(ui->prompt.text, key)) {
        g_clear_pointer(&ui->prompt.before_completion, g_free);
        if (prompt->changed)
            prompt->changed(ui, ui->prompt.text->str);
    }
}

static void draw_completions(const Ui *ui, LineWriter *writer)
{
    g_autoptr(GPtrArray) lines = ui->prompt.shown->complete(
        ui, ui->prompt.before_completion ? ui->prompt.before_completion : ui->prompt.text->str);
    if (lines->len)
        writer_put(writer, STYLE_KEY, "   Tab");
    EACH (const char, line, lines) {
        const char *space = strchr(line, ' ');
        if (!writer_room(writer))
            break;
        writer_printf(writer, g_str_equal(line, ui->prompt.text->str) ? STYLE_STRONG : STYLE_DIM,
                      " %s ", space ? space + 1 : line);
    }
}

void prompt_draw(const Ui *ui, LineWriter *writer)
{
    const Prompt *prompt = ui->prompt.shown;
    if (prompt->draw_label)
        prompt->draw_label(ui, writer);
    else
        writer_put(writer, STYLE_KEY, prompt->label);
    const char *tail = ui->prompt.text->str;
    while (*tail && writer_measure(writer, tail) >= writer_room(writer))
        tail = g_utf8_next_char(tail);
    writer_put(writer, STYLE_TEXT, tail);
    writer_glyph(writer, STYLE_KEY, GLYPH_CURSOR);
    if (prompt->complete)
        draw_completions(ui, writer);
    else if (prompt->placeholder && !ui->prompt.text->len)
        writer_put(writer, STYLE_DIM, prompt->placeholder);
}
