#include "tui/views/caption.h"

#include "tui/selection.h"

typedef struct {
    const char *text;
    KeyAction key;
    const char *label;
} Caption;

/* Captions follow from what is selected and not from the time, so they outlast a new recording. */
static const Caption by_finding[FINDING_COUNT] = {
    [FINDING_CRASH_LOOP] = {"New pods crash, and their log says why.", DO_ROLLBACK,
                            "preview the rollback"},
    [FINDING_STALE_SECRET] = {"A key was rotated, and nothing restarted its readers.", DO_OPEN,
                              "open it"},
    [FINDING_DOUBLE_ROLLOUT] = {"One upgrade rolled twice: each mark names its tool.", DO_FINDINGS,
                                "read why"},
    [FINDING_ANNOTATION_STRIPPED] = {"Helm's --force removed Doppler's annotation.", DO_DIFF,
                                     "see the diff"},
};

static const Caption calm = {"All is well here. Trouble comes to the top.", DO_NEXT_FINDING,
                             "skip to it"},
                     rolling = {"The chart shows new pods replace the old.", DO_CHANGES,
                                "see what changed"},
                     rolled_back = {"Someone rolled the release back.", DO_CHANGES,
                                    "see what changed"},
                     ended = {"The bad release was rolled back. The rest is to do.", DO_PLAY,
                              "play again"};

static const Caption *choose_caption(const Ui *ui)
{
    const Replay *replay = &ui->snapshot.replay;
    const Workload *workload = selection_workload(ui);
    const Finding *worst = workload ? workload_worst(workload) : NULL;
    if (!replay->playing && ui->snapshot.now >= replay->last)
        return &ended;
    if (worst && by_finding[worst->code].text)
        return &by_finding[worst->code];
    if (workload && workload->last_change && workload->last_change->returns_to)
        return &rolled_back;
    return workload && workload->state == STATE_ROLLING ? &rolling : &calm;
}

void caption_draw(Ui *ui, Box *screen)
{
    if (!ui->options.captions || ui->page.shown || ui->snapshot.preview)
        return;
    const Caption *caption = choose_caption(ui);
    LineWriter writer = writer_on(ui->canvas, box_cut_bottom(screen, 1));
    writer_line(&writer);
    writer_put(&writer, STYLE_BADGE, " DEMO ");
    writer.x++;
    writer_put(&writer, STYLE_STRONG, caption->text);
    writer.x += 2;
    ui_hint(ui, &writer, caption->key, caption->label);
}
