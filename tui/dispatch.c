#include "tui/dispatch.h"

#include "tui/pages/page.h"
#include "tui/selection.h"
#include "tui/tabs/tab.h"
#include "tui/tabs/timeline.h"
#include "tui/views/colon_commands.h"
#include "tui/views/confirm_dialog.h"
#include "tui/views/prompt.h"

#include <string.h>

enum { SEEK_STEPS = 20, LEAST_SEEK_SECONDS = 5 };

ActionType control_write_of(const Workload *workload, KeyAction action)
{
    static const ActionType types[DO_COUNT] = {
        [DO_PAUSE] = ACTION_PAUSE,       [DO_ROLLBACK] = ACTION_ROLLBACK,
        [DO_REDEPLOY] = ACTION_REDEPLOY, [DO_PROMOTE] = ACTION_PROMOTE,
        [DO_ABORT] = ACTION_ABORT,       [DO_RETRY] = ACTION_RETRY,
    };
    return action == DO_PAUSE && workload->paused ? ACTION_RESUME : types[action];
}

const Workload *control_subject(const Ui *ui)
{
    if (ui->page || ui->tab != TAB_TIMELINE || !ui->merged || !ui->place.cursor)
        return selection_workload(ui);
    const Entry *entry = timeline_merged_entry(ui);
    return entry ? model_workload(ui->snapshot.model, entry->uid) : NULL;
}

static bool is_write(KeyAction action)
{
    return action >= DO_PAUSE && action <= DO_RETRY;
}

static void begin_write(Ui *ui, KeyAction action)
{
    const Workload *workload = control_subject(ui);
    if (workload)
        dialog_begin(ui, workload, control_write_of(workload, action));
    else
        ui_say(ui, SEVERITY_WARNING,
               "The cursor is not on an entry of one workload. Move it to one, or choose a row.");
}

/* Keys about the selected workload */

/* The pod that the keys are about, or NULL. */
static const char *pod_in_view(const Ui *ui)
{
    return ui->open && ui->tab == TAB_PODS ? ui->place.pod : NULL;
}

/* "deployment/web" or "pod/web-1" */
static char *object_in_view(const Ui *ui, const Workload *workload)
{
    const char *words = workload->edited->kind->words;
    if (pod_in_view(ui))
        return g_strconcat("pod/", pod_in_view(ui), NULL);
    return g_strdup_printf("%.*s/%s", (int)strcspn(words, " "), words, workload->name);
}

static void copy_command(Ui *ui, const Workload *workload)
{
    g_autofree char *object = object_in_view(ui, workload);
    g_autofree char *context = text_clean(ui->snapshot.context, -1);
    bool logs = ui->tab == TAB_LOGS;
    if (logs && !ui->logs.all && ui->place.pod) {
        g_free(object);
        object = g_strconcat("pod/", ui->place.pod, NULL);
    }
    const char *words[] = {
        *context ? "--context" : NULL,
        *context ? context : NULL,
        "-n",
        workload->namespace,
        logs                       ? "logs"
        : ui->tab == TAB_REVISIONS ? "rollout"
                                   : "describe",
        ui->tab == TAB_REVISIONS ? "history" : NULL,
        object,
        logs && ui->logs.container ? "-c" : NULL,
        logs ? ui->logs.container : NULL,
        logs && ui->logs.previous ? "--previous" : NULL,
    };
    g_autoptr(GString) command = g_string_new("kubectl");
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++) {
        g_autofree char *word = words[i] ? text_shell_word(words[i]) : NULL;
        if (word)
            g_string_append_printf(command, " %s", word);
    }
    ui_copy(ui, command->str);
}

static void show_yaml(Ui *ui, const Workload *workload)
{
    g_autofree char *object = object_in_view(ui, workload);
    page_open(ui, PAGE_YAML,
              g_strdup_printf("%s as of %s, masked", object, ui_clock(ui, ui->snapshot.now).text));
    ui_intend(ui, &(Intent){INTENT_YAML, pod_in_view(ui), .workload = workload});
}

/* The keys that need a cluster. */
static bool act_on_cluster(Ui *ui, const Workload *workload, KeyAction action)
{
    if (!is_write(action) && action != DO_LOGS && action != DO_YAML)
        return false;
    if (ui_is_replay(ui)) {
        ui_say(ui, SEVERITY_INFO, "This is a recording: it has no actions, logs or YAML.");
    } else if (is_write(action)) {
        begin_write(ui, action);
    } else if (action == DO_YAML) {
        show_yaml(ui, workload);
    } else {
        tab_show(ui, TAB_LOGS);
        ui->open = true;
    }
    return true;
}

static bool act_on_workload(Ui *ui, const Workload *workload, KeyAction action)
{
    const Tab *tab = tab_of(ui->tab);
    if (tab->act && tab->act(ui, workload, action))
        return true;
    switch (action) {
    case DO_OPEN:
        ui->open = true;
        return true;
    case DO_NEXT_TAB:
    case DO_PREVIOUS_TAB:
        tab_cycle(ui, workload, action == DO_NEXT_TAB ? 1 : -1);
        return true;
    case DO_DIFF:
        tab_show(ui, TAB_REVISIONS);
        ui->open = true;
        return true;
    case DO_MERGE:
        ui->merged = ui->tab != TAB_TIMELINE || !ui->merged;
        tab_show(ui, TAB_TIMELINE);
        return true;
    case DO_FINDINGS:
        page_open(ui, PAGE_FINDINGS,
                  g_strdup_printf("Findings of %s/%s", workload->namespace, workload->name));
        return true;
    case DO_COPY:
        ui_copy(ui, pod_in_view(ui) ? pod_in_view(ui) : workload->name);
        return true;
    case DO_COPY_COMMAND:
        copy_command(ui, workload);
        return true;
    default:
        return scroll_act(&ui->place.scroll, action) || act_on_cluster(ui, workload, action);
    }
}

/* Keys about the table */

/* Undoes one thing at a time, the innermost first. */
static void go_back(Ui *ui)
{
    Arrangement *arrangement = &ui->arrangement;
    if (ui->open || ui->tab == TAB_LOGS) {
        ui->open = false;
        g_clear_pointer(&ui->place.pod, g_free);
        ui->place = (DetailCursor){0};
        tab_show(ui, ui->tab == TAB_LOGS ? TAB_TIMELINE : ui->tab);
    } else if (ui->merged || ui->tab != TAB_TIMELINE) {
        ui->merged = false;
        tab_show(ui, TAB_TIMELINE);
    } else if (arrangement_hides(arrangement)) {
        g_free(arrangement->filter);
        *arrangement = (Arrangement){.sort = arrangement->sort, .reversed = arrangement->reversed};
        selection_rearrange(ui);
    } else {
        selection_stop_following(ui);
        ui->zoom = 0;
    }
}

static void rearrange(Ui *ui, KeyAction action)
{
    Arrangement *arrangement = &ui->arrangement;
    if (action == DO_TROUBLE) {
        arrangement->only_trouble = !arrangement->only_trouble;
    } else if (action == DO_REVERSE) {
        arrangement->reversed = !arrangement->reversed;
    } else {
        arrangement->sort = (arrangement->sort + 1) % COLUMN_COUNT;
        arrangement->sort += arrangement->sort == COLUMN_NAMESPACE && !ui_spans_namespaces(ui);
    }
    ui->open = false;
    selection_rearrange(ui);
}

static void act_on_table(Ui *ui, KeyAction action)
{
    if (action == DO_BACK) {
        go_back(ui);
    } else if (action == DO_FILTER) {
        ui->open = false;
        prompt_open(ui, PROMPT_FILTER);
    } else if (action == DO_ALL_NAMESPACES) {
        commands_toggle_namespaces(ui);
    } else if (action == DO_TROUBLE || action == DO_SORT || action == DO_REVERSE) {
        rearrange(ui, action);
    }
}

/* Keys that work on every page */

static bool act_on_replay(Ui *ui, KeyAction action)
{
    const Replay *replay = &ui->snapshot.replay;
    gint64 leap = MAX((replay->last - replay->first) / SEEK_STEPS, LEAST_SEEK_SECONDS);
    Time now = ui->snapshot.now;
    const Intent intents[] = {
        {INTENT_PLAY, .number = !replay->playing},   {INTENT_SPEED, .number = replay->speed * 2},
        {INTENT_SPEED, .number = replay->speed / 2}, {INTENT_SEEK, .number = now - leap},
        {INTENT_SEEK, .number = now + leap},         {INTENT_NEXT_FINDING},
    };
    G_STATIC_ASSERT(G_N_ELEMENTS(intents) == DO_NEXT_FINDING - DO_PLAY + 1);
    if (!ui_is_replay(ui) || action < DO_PLAY || action > DO_NEXT_FINDING)
        return false;
    ui_intend(ui, &intents[action - DO_PLAY]);
    return true;
}

static bool act_on_program(Ui *ui, KeyAction action)
{
    if (action == DO_QUIT)
        ui_intend(ui, &(Intent){INTENT_QUIT});
    else if (action == DO_HELP)
        page_open(ui, PAGE_HELP, g_strdup("Help for " PACKAGE_STRING));
    else if (action == DO_SOURCES)
        page_open(ui, PAGE_SOURCES, g_strdup("What is being watched"));
    else if (action == DO_COMMAND)
        prompt_open(ui, PROMPT_COMMAND);
    else
        return act_on_replay(ui, action);
    return true;
}

static void act(Ui *ui, KeyAction action)
{
    if ((ui->page && page_act(ui, action)) || act_on_program(ui, action))
        return;
    /* The findings page is where one decides to act. */
    if (ui->page && !(ui->page == PAGE_FINDINGS && is_write(action)))
        return;

    int distance = scroll_distance(action, ui->table.height);
    const Workload *workload = selection_workload(ui);
    if (distance && !ui->open)
        selection_move(ui, distance);
    else if (workload && act_on_workload(ui, workload, action))
        ui->pinned = true;
    else
        act_on_table(ui, action);
}

void dispatch_key(Ui *ui, const KeyEvent *event)
{
    bool in_logs = ui->tab == TAB_LOGS && !ui->page && !ui->snapshot.preview;
    KeyAction action = keymap_action(ui->options.keymap, event->key, in_logs);
    bool typing = ui->prompt && event->key >= ' ';
    if (event->pasted) {
        if (ui->prompt)
            prompt_handle_key(ui, event);
        else
            ui_say(ui, SEVERITY_INFO, "Pasted text is never taken as keys.");
        return;
    }
    if (!ui->snapshot.preview || event->alone)
        g_clear_pointer(&ui->notice.text, g_free);

    if (event->key == INPUT_CONTROL('C') || (ui->cramped && action == DO_QUIT))
        ui_intend(ui, &(Intent){INTENT_QUIT});
    else if (action == DO_SUSPEND && !typing)
        terminal_suspend(ui->terminal);
    else if (action == DO_REDRAW && !typing)
        terminal_reset(ui->terminal);
    else if (ui->cramped)
        return;
    else if (ui->prompt)
        prompt_handle_key(ui, event);
    else if (ui->snapshot.preview)
        dialog_handle_key(ui, event, action);
    else
        act(ui, action);

    /* The next key of a burst must find the cursor where this one left it. */
    if (ui->rows_throttle.forced && !ui->prompt)
        selection_update(ui);
}
