/* Who made each revision and how it fared, and the diff of any two. */
#include "tui/tabs/tab.h"
#include "tui/widgets/widgets.h"

static const History *history_of(const Workload *workload)
{
    return workload->edited->controller->history;
}

/* Counted from the newest. */
static int index_of(const GPtrArray *rollouts, int number)
{
    EACH (const Rollout, rollout, rollouts)
        if (rollout->number == number)
            return (int)(rollouts->len - 1 - rollout_index);
    return 0;
}

static const Rollout *rollout_at(const GPtrArray *rollouts, int index)
{
    return each_at(rollouts, rollouts->len - 1 - index);
}

static void draw_list(Ui *ui, const Workload *workload, Box box, int picked)
{
    const GPtrArray *rollouts = history_of(workload)->rollouts;
    bool with_helm = false;
    EACH (const Rollout, rollout, rollouts)
        with_helm |= rollout->release != 0;
    Sheet head = sheet_on(ui->canvas, box_cut_top(&box, 1));
    sheet_line(&head);
    part_revision(&head, NULL, with_helm);

    scroll_show(&ui->place.list, picked, (int)rollouts->len, box.height);
    Sheet sheet = sheet_scrolled(ui->canvas, box, &ui->place.list);
    EACH_REVERSED (const Rollout, rollout, rollouts) {
        if (!sheet_line(&sheet))
            continue;
        if (ui->open && sheet.lines - 1 == picked)
            sheet_shade(&sheet, STYLE_SELECTION);
        g_autofree char *age = g_strconcat(rollout->time_estimated && rollout->time ? "~" : "",
                                           ui_age(ui, rollout->time).text, NULL);
        const char *note = rollout->number == ui->place.base ? "marked"
                           : sheet.lines == 1                ? "current"
                                                             : NULL;
        part_revision(&sheet,
                      &(RevisionLine){rollout->number, rollout->release, age, rollout->author,
                                      detail_fate(workload, workload->edited, rollout), note,
                                      rollout->summary},
                      with_helm);
    }
    sheet_finish(&sheet, &ui->place.list);
}

static void draw_diff(Ui *ui, const Workload *workload, Box box, const Rollout *picked)
{
    const Rollout *base = ui->place.base == picked->number
                              ? NULL
                              : history_rollout(history_of(workload), ui->place.base);
    const Template *before = base ? base->template : picked->previous;
    const Mask *reveal = ui->place.reveal ? ui->situation.mask : NULL;
    g_autofree char *title =
        base     ? g_strdup_printf("from revision %d to %d", base->number, picked->number)
        : before ? g_strdup_printf("what revision %d changed", picked->number)
                 : g_strdup_printf("revision %d, the oldest that is known", picked->number);
    Sheet head = sheet_on(ui->canvas, box_cut_top(&box, 1));
    part_title(&head, STYLE_TEXT, title);
    if (reveal)
        sheet_put(&head, STYLE_ALARM, " VALUES REVEALED ");

    Sheet sheet = sheet_scrolled(ui->canvas, box, &ui->place.scroll);
    if (picked->change_cause && !base) {
        sheet_line(&sheet);
        sheet_put(&sheet, STYLE_DIM, "change-cause: ");
        sheet_wrap(&sheet, STYLE_TEXT, picked->change_cause);
    }
    if (!picked->template || (base && !before)) {
        sheet_paragraph(&sheet, STYLE_DIM, "The template is no longer known.");
    } else {
        g_autoptr(GPtrArray) diff = detail_diff(workload, before, picked->template, reveal);
        part_diff(&sheet, diff);
        if (!diff->len)
            sheet_paragraph(&sheet, STYLE_DIM, "The templates are the same.");
    }
    sheet_finish(&sheet, &ui->place.scroll);
}

static void draw(Ui *ui, const Workload *workload, Box box)
{
    const GPtrArray *rollouts = history_of(workload)->rollouts;
    if (!rollouts->len) {
        Sheet sheet = sheet_on(ui->canvas, box);
        sheet_paragraph(&sheet, STYLE_DIM, "No revision is known.");
        return;
    }
    int picked = index_of(rollouts, ui->place.revision);
    int height = 1 + MIN((int)rollouts->len, MAX(box.height / 3, 2));
    draw_list(ui, workload, box_cut_top(&box, height), picked);
    draw_diff(ui, workload, box, rollout_at(rollouts, picked));
}

static bool act(Ui *ui, const Workload *workload, KeyAction action)
{
    const GPtrArray *rollouts = history_of(workload)->rollouts;
    Place *place = &ui->place;
    if (!rollouts->len || action == DO_PAGE_DOWN || action == DO_PAGE_UP)
        return false;
    int distance = scroll_distance(action, 1);
    int index = CLAMP(index_of(rollouts, place->revision) + distance, 0, (int)rollouts->len - 1);
    int number = rollout_at(rollouts, index)->number;

    if (distance)
        place->revision = number;
    else if (action == DO_MARK)
        place->base = place->base == number ? 0 : number;
    else if (action == DO_BACK && place->base)
        place->base = 0;
    else if (action == DO_REVEAL)
        place->reveal = ui_may_reveal(ui) && !place->reveal;
    else
        return false;
    if (action != DO_REVEAL)
        place->scroll.top = 0;
    return true;
}

const Tab tab_revisions = {"Revisions", draw, act, {DO_DOWN, DO_MARK, DO_REVEAL, DO_PAGE_DOWN}};
