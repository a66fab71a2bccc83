/* Runs the plans that the user starts from the dashboard, and reports how they end. */
#include "app/common/interrupt.h"
#include "app/dashboard/dashboard_private.h"

#include "model/plans/group.h"
#include "util/print.h"

enum { LAST_WRITE_SECONDS = 5 };

static GStrv written_uids(const Session *session, const Plan *plan)
{
    const Step *last = each_last(plan->steps);
    const Release *release =
        last && last->members ? model_release(session_model(session), plan->release_id) : NULL;
    g_autoptr(GPtrArray) members = release ? release_members(release) : NULL;
    g_autoptr(GStrvBuilder) uids = g_strv_builder_new();
    EACH (const Workload, member, members)
        if (!member->deleted)
            g_strv_builder_add(uids, member->uid);
    EACH (const Step, step, plan->steps)
        if (step->uid && !members)
            g_strv_builder_add(uids, step->uid);
    return g_strv_builder_end(uids);
}

/* Reports the end of a plan whose dialog was closed. A failure must be read, so it reopens the
 * dialog, unless another plan or cluster is shown. */
static void report_background(Dashboard *dashboard, const Plan *plan)
{
    bool well = plan->state == STEP_WRITTEN && !plan_has_warning(plan);
    if (!well && !dashboard->runner && dashboard->session == dashboard->background_session) {
        dashboard->runner = g_steal_pointer(&dashboard->background);
        ui_preview_changed(dashboard->ui);
        return;
    }
    ui_say(dashboard->ui, well ? SEVERITY_INFO : SEVERITY_ERROR, "%s", plan->message);
    g_clear_pointer(&dashboard->background, runner_free);
}

static void move_to_background(Dashboard *dashboard)
{
    if (dashboard->background) {
        ui_say(dashboard->ui, SEVERITY_WARNING, "Another Helm is already running out of sight.");
        return;
    }
    dashboard->background = g_steal_pointer(&dashboard->runner);
    dashboard->background_session = dashboard->session;
    ui_say(dashboard->ui, SEVERITY_INFO, "Helm goes on, and its result will show here.");
}

static void on_plan(const Plan *plan, void *data)
{
    Dashboard *dashboard = data;
    if (!dashboard->ui)
        return;
    if (dashboard->background && plan == runner_plan(dashboard->background)) {
        if (plan_has_ended(plan))
            report_background(dashboard, plan);
        return;
    }
    if (plan->state == STEP_WRITTEN) {
        const char *label = session_label(dashboard->session);
        g_autofree char *message =
            g_strconcat(label ? label : "", label ? ": " : "", plan->message, NULL);
        g_auto(GStrv) uids = written_uids(dashboard->session, plan);
        if (*uids)
            ui_follow(dashboard->ui, g_steal_pointer(&uids), message);
        else
            ui_say(dashboard->ui, SEVERITY_INFO, "%s", message);
        /* The dialog stays until a warning has been read. */
        if (!plan_has_warning(plan))
            g_clear_pointer(&dashboard->runner, runner_free);
    }
    ui_preview_changed(dashboard->ui);
}

static void begin_plan(Dashboard *dashboard, const Intent *intent)
{
    const Options *options = &dashboard->invocation->options;
    EACH (const Workload, workload, intent->workloads) {
        const Cluster *cluster = dashboard_cluster_of(dashboard, workload);
        g_return_if_fail(cluster && cluster->session == dashboard->session);
    }
    g_autoptr(GPtrArray) all =
        intent->group ? model_workloads(session_model(dashboard->session)) : NULL;
    ActionRequest request = intent->request;
    request.in_replay = !session_client(dashboard->session);
    request.use_helm = !request.in_replay;
    Plan *plan = intent->group ? group_plan_new(intent->group, intent->release, all, &request)
                               : plan_new(&intent->request, intent->workloads);
    dashboard->runner =
        runner_new(dashboard->session, plan, (RestartLimits){options->grace, options->timeout},
                   on_plan, dashboard);
}

void dashboard_act(Dashboard *dashboard, const Intent *intent)
{
    Runner *runner = dashboard->runner;
    if (intent->type == INTENT_ACT && !runner)
        begin_plan(dashboard, intent);
    if (!runner)
        return;
    if (intent->type == INTENT_CHOOSE)
        runner_choose(runner, (int)intent->number);
    else if (intent->type == INTENT_FORCE)
        runner_force(runner);
    else if (intent->type == INTENT_REVEAL)
        runner_reveal(runner, intent->number);
    else if (intent->type == INTENT_CONFIRM)
        runner_confirm(runner, intent->text);
    else if (intent->type == INTENT_CANCEL && plan_waits_for_helm(runner_plan(runner)))
        move_to_background(dashboard);
    else if (intent->type == INTENT_CANCEL && plan_is_writing(runner_plan(runner)))
        runner_stop(runner);
    else if (intent->type == INTENT_CANCEL)
        g_clear_pointer(&dashboard->runner, runner_free);
}

/* Waits briefly for a write that is under way at exit, and prints its result. Steps that
 * were confirmed are all accounted for, since the screen that listed them is gone. */
static void finish_writing(Runner *runner)
{
    const Plan *plan = runner_plan(runner);
    if (!step_states[plan->state].confirmed || (plan_is_single(plan) && plan_has_ended(plan)))
        return;
    /* A second Ctrl-C must not end the process before the account is printed. */
    g_autoptr(Interrupt) interrupt = interrupt_new();
    interrupt_add_hangup(interrupt);
    print(stderr, "%s\n", plan_preview(plan)->title);
    runner_end(runner, LAST_WRITE_SECONDS);
    g_autofree char *table = plan_is_single(plan) ? NULL : plan_table(plan, 0);
    print(stderr, "%s%s\n", table ? table : "", plan->message);
}

void dashboard_end_actions(Dashboard *dashboard)
{
    if (dashboard->runner)
        finish_writing(dashboard->runner);
    if (dashboard->background)
        finish_writing(dashboard->background);
    g_clear_pointer(&dashboard->background, runner_free);
    g_clear_pointer(&dashboard->runner, runner_free);
}
