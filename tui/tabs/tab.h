/* One view of the selected workload. Each is a file of this folder. */
#pragma once

#include "tui/context.h"

typedef struct {
    const char *name;
    void (*draw)(Ui *ui, const Workload *workload, Box box);
    /* Optional; false if the key is not its own. It gets moves only while the detail is open, and
     * those that it leaves scroll ui->place.scroll. */
    bool (*act)(Ui *ui, const Workload *workload, KeyAction action);
    KeyAction hints[8]; /* For the footer. */
} Tab;

extern const Tab tab_timeline, tab_pods, tab_revisions, tab_annotations, tab_secrets, tab_canary,
    tab_logs;

const Tab *tab_of(TabId id);
/* To the next or previous one that applies. */
void tab_cycle(Ui *ui, const Workload *workload, int direction);
void tab_draw_bar(const Ui *ui, const Workload *workload, Box box);
