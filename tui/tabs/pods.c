/* The pods by revision, each with its node and the reason it is not ready. */
#include "tui/tabs/pods.h"

#include "model/objects/event.h"
#include "tui/tabs/tab.h"
#include "tui/widgets/widgets.h"

#include <string.h>

enum { STATE_WIDTH = 14, RESTARTS_WIDTH = 8, AGE_WIDTH = 4, REASON_LINES = 3 };

static Style style_of(const Pod *pod)
{
    if (!pod_is_active(pod))
        return STYLE_DIM;
    if (pod->state == POD_READY || pod->state == POD_STARTING)
        return pod->state == POD_READY ? STYLE_GOOD : STYLE_BUSY;
    return pod->state <= POD_GATED ? STYLE_WARNING : STYLE_ERROR;
}

static int urgency(const Pod *pod)
{
    return !pod_is_active(pod) ? 0 : MIN((int)pod->state, POD_NOT_READY) + 1;
}

static int compare_listed(gconstpointer first, gconstpointer second)
{
    const Pod *one = ((const ListedPod *)first)->pod, *other = ((const ListedPod *)second)->pod;
    int order = urgency(other) - urgency(one);
    return order ? order : strcmp(one->object.name, other->object.name);
}

GArray *pods_list(const Workload *workload)
{
    GArray *pods = g_array_new(FALSE, FALSE, sizeof(ListedPod));
    EACH (const Side, side, workload->sides) {
        EACH_REVERSED (const Cohort, cohort, side->cohorts) {
            g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(ListedPod));
            EACH (const Pod, pod, cohort->pods)
                g_array_append_vals(own, &(ListedPod){pod, cohort}, 1);
            g_array_sort(own, compare_listed);
            g_array_append_vals(pods, own->data, own->len);
        }
    }
    return pods;
}

int pods_picked(const Ui *ui, const GArray *pods)
{
    for (guint i = 0; ui->place.pod && i < pods->len; i++)
        if (g_str_equal(g_array_index(pods, ListedPod, i).pod->object.name, ui->place.pod))
            return (int)i;
    return -1;
}

void pods_step(Ui *ui, const Workload *workload, int distance)
{
    g_autoptr(GArray) pods = pods_list(workload);
    if (!pods->len)
        return;
    int index = MAX(pods_picked(ui, pods), 0) + distance;
    g_free(ui->place.pod);
    index = CLAMP(index, 0, (int)pods->len - 1);
    ui->place.pod = g_strdup(g_array_index(pods, ListedPod, index).pod->object.name);
}

static void draw_cohort(Sheet *sheet, const Workload *workload, const Cohort *cohort)
{
    const Side *side = NULL;
    EACH (const Side, candidate, workload->sides)
        side = g_ptr_array_find(candidate->cohorts, cohort, NULL) ? candidate : side;
    sheet_line(sheet);
    if (side && side->role)
        sheet_printf(sheet, STYLE_STRONG, "%s ", side->role);
    sheet_printf(sheet, STYLE_STRONG, "revision %d", cohort->revision->number);
    sheet_put(sheet, STYLE_DIM, side && cohort == side->current ? " (current)" : " (old)");
    if (cohort->total >= 0)
        sheet_printf(sheet, cohort->ready < cohort->total ? STYLE_WARNING : STYLE_TEXT,
                     "  %d/%d ready", cohort->ready, cohort->total);
    const char *image =
        cohort->revision->template ? template_image(cohort->revision->template) : NULL;
    g_autofree char *shown = image ? labels_show(workload->labels, image, NULL) : NULL;
    sheet->x += 2;
    sheet_put(sheet, STYLE_DIM, shown);
}

/* Which probe fails, or which volume does not mount, only an Event says. NULL if nothing does. */
static char *reason_of(const Workload *workload, const Pod *pod)
{
    const Event *event = NULL;
    if (pod->state == POD_NOT_READY || pod->state == POD_STARTING)
        event = event_latest(store_read(workload->store, NULL, PLACE_EVENTS, NULL, pod->object.uid),
                             pod->state == POD_NOT_READY ? "Unhealthy"
                                                         : "FailedMount FailedAttachVolume");
    const char *words = event ? event->message : pod->state == POD_READY ? NULL : pod->message;
    return words ? labels_show(workload->labels, words, NULL) : NULL;
}

static void draw_pod(const Ui *ui, Sheet *sheet, const Workload *workload, const Pod *pod,
                     int name_width, bool picked)
{
    if (sheet_line(sheet)) {
        if (picked)
            sheet_shade(sheet, STYLE_SELECTION);
        sheet->x += 2;
        sheet_name(sheet, STYLE_TEXT, name_width, pod->object.name);
        sheet_cell(sheet, style_of(pod), STATE_WIDTH, pod_state_name(pod->state));
        part_count_cell(sheet, pod->restarts ? STYLE_WARNING : STYLE_DIM, RESTARTS_WIDTH,
                        pod->restarts);
        sheet_cell(sheet, STYLE_DIM, -AGE_WIDTH, ui_age(ui, pod->object.created).text);
        sheet->x++;
        sheet_put(sheet, STYLE_TEXT, pod->node ? pod->node : "(none)");
    }
    g_autofree char *reason = reason_of(workload, pod);
    if (!reason)
        return;
    sheet_line(sheet);
    sheet->x += 4;
    sheet_flow(sheet, STYLE_DIM, reason, sheet->x, REASON_LINES);
}

/* Scrolls `scroll`, if it is given, to the picked pod. */
static void draw_list(const Ui *ui, const Workload *workload, const GArray *pods, Sheet *sheet,
                      int name_width, Scroll *scroll)
{
    int picked = ui->open ? MAX(pods_picked(ui, pods), 0) : -1;
    for (int i = 0; i < (int)pods->len; i++) {
        const ListedPod *listed = &g_array_index(pods, ListedPod, i);
        int first_line = sheet->lines;
        if (!i || listed->cohort != listed[-1].cohort)
            draw_cohort(sheet, workload, listed->cohort);
        draw_pod(ui, sheet, workload, listed->pod, name_width, i == picked);
        if (scroll && i == picked) {
            scroll_show(scroll, sheet->lines - 1, G_MAXINT, scroll->height);
            scroll_show(scroll, first_line, G_MAXINT, scroll->height);
        }
    }
    if (scroll)
        scroll->lines = sheet->lines;
}

static void draw(Ui *ui, const Workload *workload, Box box)
{
    g_autoptr(GArray) pods = pods_list(workload);
    Sheet head = sheet_on(ui->canvas, box_cut_top(&box, 1));
    if (!pods->len) {
        bool known = store_knows(workload->store, &resource_pods, workload->namespace);
        sheet_paragraph(&head, STYLE_DIM,
                        known ? "It has no pods."
                              : "Its pods are not known: they have not been read.");
        return;
    }
    int name_width = 0;
    for (guint i = 0; i < pods->len; i++)
        name_width = CLAMP((int)strlen(g_array_index(pods, ListedPod, i).pod->object.name),
                           name_width, box.width / 2);
    sheet_line(&head);
    sheet_printf(&head, STYLE_HEADING, "  %-*s %-*s RESTARTS %*s  NODE", name_width, "POD",
                 STATE_WIDTH, "STATE", AGE_WIDTH, "AGE");

    Sheet trial = sheet_trial(ui->canvas, box.width);
    ui->place.scroll.height = box.height;
    draw_list(ui, workload, pods, &trial, name_width, &ui->place.scroll);
    Sheet sheet = sheet_scrolled(ui->canvas, box, &ui->place.scroll);
    draw_list(ui, workload, pods, &sheet, name_width, NULL);
    sheet_finish(&sheet, &ui->place.scroll);
}

static bool act(Ui *ui, const Workload *workload, KeyAction action)
{
    int distance = scroll_distance(action, ui->place.scroll.height / 2);
    bool on_pod = ui->open && (action == DO_OPEN || action == DO_LOGS || action == DO_YAML ||
                               action == DO_COPY);
    if (distance || on_pod)
        pods_step(ui, workload, distance);
    if (on_pod && action == DO_OPEN && tab_applies(ui, workload, TAB_LOGS))
        tab_show(ui, TAB_LOGS);
    return distance != 0;
}

const Tab tab_pods = {"Pods", draw, act, {DO_DOWN, DO_LOGS, DO_YAML, DO_COPY}};
