#include "tui/views/member_list.h"

const BatchMember *member_list_picked(const Ui *ui)
{
    const BatchPreview *several = ui->snapshot.several;
    return several && ui->dialog.member ? each_at(several->members, ui->dialog.member - 1) : NULL;
}

int member_list_turn(const BatchPreview *several)
{
    EACH (const BatchMember, member, several->members)
        if (member->state != MEMBER_WRITTEN && member->state != MEMBER_AVAILABLE)
            return (int)member_index;
    return (int)several->members->len - 1;
}

/* Returns the index of the member that must be in view. */
static int focus(const Ui *ui)
{
    const BatchPreview *several = ui->snapshot.several;
    if (ui->dialog.member)
        return ui->dialog.member - 1;
    if (ui->snapshot.stage >= PREVIEW_WRITING)
        return member_list_turn(several);
    EACH (const BatchMember, member, several->members)
        if (member->state == MEMBER_REFUSED)
            return (int)member_index;
    return 0;
}

static void draw_member(LineWriter *writer, const BatchMember *member, int label_width)
{
    static const Style styles[] = {
        [MEMBER_CHECKING] = STYLE_DIM,      [MEMBER_READY] = STYLE_TEXT,
        [MEMBER_REFUSED] = STYLE_ERROR,     [MEMBER_QUEUED] = STYLE_DIM,
        [MEMBER_WRITING] = STYLE_BUSY,      [MEMBER_ROLLING] = STYLE_BUSY,
        [MEMBER_WRITTEN] = STYLE_GOOD,      [MEMBER_AVAILABLE] = STYLE_GOOD,
        [MEMBER_UNAVAILABLE] = STYLE_ERROR, [MEMBER_UNKNOWN] = STYLE_ERROR,
        [MEMBER_FAILED] = STYLE_ERROR,      [MEMBER_CHANGED] = STYLE_ERROR,
        [MEMBER_SKIPPED] = STYLE_WARNING,
    };
    g_autofree char *text = batch_member_text(member);
    writer_name(writer, STYLE_STRONG, label_width, member->label);
    writer->x++;
    writer_put(writer, styles[member->state], text);
}

void member_list_draw(Ui *ui, Box box)
{
    const GPtrArray *members = ui->snapshot.several->members;
    LineWriter trial = writer_trial(ui->canvas, box.width);
    int label_width = 0;
    EACH (const BatchMember, member, members)
        label_width = MAX(label_width, writer_measure(&trial, member->label));
    label_width = MIN(label_width, box.width * 3 / 5);
    g_autofree char *last = g_strdup_printf("%u", members->len);

    scroll_show(&ui->dialog.list_scroll, focus(ui), (int)members->len, box.height);
    LineWriter writer = writer_scrolled(ui->canvas, box, &ui->dialog.list_scroll);
    EACH (const BatchMember, member, members) {
        if (!writer_line(&writer))
            continue;
        if (member == member_list_picked(ui))
            writer_shade(&writer, STYLE_SELECTION);
        writer_printf(&writer, STYLE_DIM, "%*u ", writer_measure(&writer, last), member_index + 1);
        draw_member(&writer, member, label_width);
    }
    writer_finish(&writer, &ui->dialog.list_scroll);
}
