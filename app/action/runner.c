#include "app/action/runner.h"

#include "app/action/foresight.h"
#include "app/action/release_check.h"
#include "app/action/writer.h"
#include "app/common/main_loop.h"
#include "kubeclient/error.h"
#include "model/plans/group.h"
#include "model/plans/unrestored.h"
#include "model/redact/scrub.h"

enum { CHECKS_AT_ONCE = 8, TICK_MS = 200, RECORD_POLL_MS = 20, RECORD_POLLS = 250 };

typedef struct {
    const Writer *calls;
    void *state;
} StepWriter;

struct Runner {
    Session *session;
    Plan *plan;
    RestartLimits limits;
    RunnerListener listener;
    void *data;
    GPtrArray *writers; /* One for each step. */
    bool reveal;
    ActionRequest asked; /* The request that the plan began with. */

    guint checked; /* How many steps have had their turn for a preview or a recheck. */
    guint turn;    /* The index of the step that is being written, or waited for. */
    bool stopping;
    KubeRequest *release_check; /* Under way, or NULL. */
    Restarts *restarts;         /* Only while a plan is being written in turn. */
    guint timer;
    Foresight *foresight; /* Only during a rollback's previews. */
    bool foresees;        /* It has been started. */
    int polls;            /* For that, and for Helm's stored versions. */
};

static void notify(const Runner *runner)
{
    runner->listener(runner->plan, runner->data);
}

/* NULL after the last write. */
static Step *step_in_turn(const Runner *runner)
{
    return each_at(runner->plan->steps, runner->turn);
}

static GPtrArray *workloads_of(const Runner *runner)
{
    GPtrArray *workloads = g_ptr_array_new();
    EACH (const Step, step, runner->plan->steps)
        g_ptr_array_add(workloads, model_workload(session_model(runner->session), step->uid));
    return workloads;
}

static void abandon_step(const Runner *runner, guint index)
{
    const StepWriter *writer = runner->writers->pdata[index];
    writer->calls->abandon(writer->state);
}

static void stop_waiting(Runner *runner)
{
    g_clear_handle_id(&runner->timer, g_source_remove);
    g_clear_pointer(&runner->release_check, kube_request_free);
    g_clear_pointer(&runner->restarts, restarts_free);
    g_clear_pointer(&runner->foresight, foresight_free);
    runner->foresees = false;
}

/* Previews and rechecks */

/* Starts the checks that are due, a few at a time. Returns whether any is under way. */
static bool start_checks(Runner *runner)
{
    int busy = 0;
    EACH (const StepWriter, writer, runner->writers)
        busy += writer->calls->is_busy(writer->state);
    for (; runner->checked < runner->writers->len && busy < CHECKS_AT_ONCE; runner->checked++) {
        const Step *step = runner->plan->steps->pdata[runner->checked];
        StepWriter *writer = runner->writers->pdata[runner->checked];
        if (step->state == STEP_CHECKING)
            writer->calls->preview(writer->state, runner->reveal);
        else if (step->state == STEP_QUEUED)
            writer->calls->recheck(writer->state);
        busy += writer->calls->is_busy(writer->state);
    }
    return busy > 0;
}

static void show_previews(Runner *runner)
{
    Plan *plan = runner->plan;
    stop_waiting(runner);
    EACH (Step, step, plan->steps)
        if (step->state == STEP_QUEUED)
            step->state = STEP_READY;
    plan_summarize(plan);
    /* The preview of a recording has no refusal, and can never be confirmed. */
    bool refused = plan_preview(plan)->refusal || !session_client(runner->session);
    plan->state = refused ? STEP_REFUSED : STEP_READY;
}

static gboolean on_poll(gpointer data);

static void start_foresight(Runner *runner)
{
    g_autoptr(Deploy) deploy = deploy_new();
    EACH (const Step, step, runner->plan->steps) {
        const StepWriter *writer = runner->writers->pdata[step_index];
        if (step->state != STEP_READY)
            return;
        writer->calls->foresee(writer->state, deploy);
    }
    runner->foresees = deploy->objects->len;
    if (runner->foresees)
        foresight_start(runner->foresight, g_steal_pointer(&deploy));
}

/* Shows the previews as soon as what a rollback's checks need has been read. */
static void end_previews(Runner *runner)
{
    g_autoptr(GPtrArray) workloads = workloads_of(runner);
    /* A recording answers no request. */
    bool may_wait = session_client(runner->session) && runner->polls++ < RECORD_POLLS;
    if (runner->foresight && !runner->foresees)
        start_foresight(runner);
    bool ready = plan_check_config(runner->plan, workloads, may_wait);
    if (ready && may_wait && runner->foresees) {
        foresight_read_on(runner->foresight);
        ready = foresight_is_ready(runner->foresight);
    }
    if (!ready) {
        runner->timer = g_timeout_add(RECORD_POLL_MS, on_poll, runner);
        return;
    }
    if (runner->foresees)
        foresight_warn(runner->foresight, runner->plan);
    show_previews(runner);
}

static gboolean on_poll(gpointer data)
{
    Runner *runner = data;
    runner->timer = 0;
    end_previews(runner);
    notify(runner);
    return G_SOURCE_REMOVE;
}

static void enter(Runner *runner, StepState state)
{
    stop_waiting(runner);
    runner->plan->state = state;
    runner->checked = 0;
    g_clear_pointer(&runner->plan->message, g_free);
    EACH (Step, step, runner->plan->steps)
        g_clear_pointer(&step->message, g_free);
}

/* Previews every step, or only those that are refused. */
static void start_previews(Runner *runner, bool all)
{
    enter(runner, STEP_CHECKING);
    runner->polls = 0;
    if (runner->plan->request.type == ACTION_ROLLBACK && session_client(runner->session))
        runner->foresight = foresight_new(runner->session);
    EACH (Step, step, runner->plan->steps) {
        abandon_step(runner, step_index);
        if (all || step->state == STEP_REFUSED)
            step->state = STEP_CHECKING;
    }
    if (!start_checks(runner))
        runner->timer = g_timeout_add(0, on_poll, runner);
}

/* Writing */

/* `reason` is as for plan_conclude(). */
static void finish(Runner *runner, const char *reason)
{
    stop_waiting(runner);
    EACH (StepWriter, writer, runner->writers)
        writer->calls->abandon(writer->state);
    plan_conclude(runner->plan, reason);
}

static void stop_at(Runner *runner, const Step *step)
{
    if (step->members) {
        finish(runner, step->detail);
        return;
    }
    g_autofree char *reason = g_strdup_printf("Stopped at %s: %s%s", step->label, step->detail,
                                              g_str_has_suffix(step->detail, ".") ? "" : ".");
    finish(runner, reason);
}

static void interrupt(Runner *runner)
{
    Step *step = step_in_turn(runner);
    if (step && step->state == STEP_ROLLING)
        step_set_state(step, STEP_UNAVAILABLE, RESTART_NOT_FOLLOWED);
    finish(runner, step ? "Interrupted." : NULL);
}

static void write_step(Runner *runner)
{
    Step *step = step_in_turn(runner);
    if (!step) {
        finish(runner, NULL);
        return;
    }
    /* The writer refuses a workload that is gone. */
    const Workload *workload = model_workload(session_model(runner->session), step->uid);
    if (runner->restarts && workload)
        restarts_add(runner->restarts, workload, step);
    const StepWriter *writer = runner->writers->pdata[runner->turn];
    writer->calls->write(writer->state);
}

static void on_release_checked(const KubeReply *reply, void *data)
{
    Runner *runner = data;
    Step *step = step_in_turn(runner);
    g_autofree char *newer =
        release_check_newer(runner->session, runner->plan->newest_record, reply);
    g_autofree char *news = NULL;
    if (newer) {
        news = g_strdup_printf("The release has a newer version, %s, than the preview had. "
                               "Look at it, and start the rollback again.",
                               newer);
    } else if (reply->error && step && !runner->plan->request.force) {
        g_autofree char *why = text_scrub(reply->error->message);
        g_clear_error(&step->error);
        step->error = g_error_new_literal(reply->error->domain, reply->error->code, why);
        news = g_strdup_printf("Whether the release has a newer version cannot be read: %s", why);
    }
    g_clear_pointer(&runner->release_check, kube_request_free);
    if (!news) {
        write_step(runner);
    } else if (step) {
        step_set_state(step, newer ? STEP_CHANGED : STEP_FAILED, news);
        stop_at(runner, step);
    } else {
        finish(runner, news);
    }
    notify(runner);
}

/* A release is checked after the last write too, since a version that landed meanwhile leaves a
 * mix; but not if that write itself shipped a version. */
static void write_next(Runner *runner)
{
    const Step *last = runner->turn ? each_at(runner->plan->steps, runner->turn - 1) : NULL;
    const Object *record = last && last->members ? NULL : runner->plan->newest_record;
    if (runner->stopping)
        interrupt(runner);
    else if (record)
        runner->release_check =
            release_check_request(runner->session, record, on_release_checked, runner);
    else
        write_step(runner);
}

static void start_writes(Runner *runner)
{
    runner->plan->state = STEP_WRITING;
    if (runner->plan->in_turn)
        runner->restarts = restarts_new(runner->session, runner->limits);
    write_next(runner);
}

static gboolean on_tick(gpointer data)
{
    Runner *runner = data;
    RestartsVerdict verdict = restarts_evaluate(runner->restarts);
    if (verdict.state == RESTART_AVAILABLE) {
        g_clear_handle_id(&runner->timer, g_source_remove);
        runner->turn++;
        write_next(runner);
    } else if (verdict.state != RESTART_PENDING) {
        Step *culprit = each_at(runner->plan->steps, verdict.culprit);
        if (verdict.state == RESTART_OUT_OF_SIGHT)
            culprit->error =
                g_error_new_literal(KUBE_ERROR, KUBE_ERROR_UNREACHABLE, culprit->detail);
        stop_at(runner, culprit);
    } else if (!verdict.changed) {
        return G_SOURCE_CONTINUE;
    }
    notify(runner);
    return G_SOURCE_CONTINUE;
}

static void take_result(Runner *runner, Step *step)
{
    if (step->state == STEP_WRITTEN && !runner->plan->in_turn) {
        runner->turn++;
        write_next(runner);
    } else if (step->state == STEP_WRITTEN) {
        step_set_state(step, STEP_ROLLING, NULL);
        runner->timer = g_timeout_add(TICK_MS, on_tick, runner);
        if (runner->stopping)
            interrupt(runner);
    } else if (step_states[step->state].result) {
        stop_at(runner, step);
    } else if (!runner->turn && !runner->stopping) {
        show_previews(runner); /* It has changed, and nothing is written yet, so ask again. */
    } else {
        const char *refusal = step->preview->refusal;
        g_autofree char *detail = g_strjoin(" ", "The preview no longer holds.", refusal, NULL);
        step_set_state(step, STEP_CHANGED, refusal ? detail : "It changed after the preview.");
        stop_at(runner, step);
    }
}

/* A step that is no longer queued has a new preview by now, which the confirmation does not cover.
 */
static void end_rechecks(Runner *runner)
{
    EACH (const Step, step, runner->plan->steps) {
        if (step->state != STEP_QUEUED) {
            show_previews(runner);
            return;
        }
    }
    start_writes(runner);
}

static void replan(Runner *runner, ActionRequest request, const char *note);

static void plan_without_helm(Runner *runner, const Step *step)
{
    ActionRequest request = runner->plan->request;
    g_autofree char *note = g_strdup(step->preview->refusal);
    request.use_helm = false;
    replan(runner, request, note);
}

/* Whether a rollback's first preview finds that it must do without this write to its tool. */
static bool is_out_of_reach(const Runner *runner, const Step *step)
{
    return step->tool && step->state == STEP_REFUSED && runner->plan->state == STEP_CHECKING &&
           runner->plan->request.type == ACTION_ROLLBACK;
}

static void plan_without_tool(Runner *runner, const Step *step)
{
    ActionRequest request = runner->plan->request;
    *(step->members ? &request.templates_only : &request.no_hold) = true;
    g_autofree char *note = g_strdup_printf(
        "%s %s: %s", step->label,
        step->members ? "cannot be synced, so only pod templates go back" : "cannot be held",
        step->preview->refusal);
    replan(runner, request, session_client(runner->session) ? note : NULL);
}

static void on_step(Step *step, void *data)
{
    Runner *runner = data;
    if (step->state == STEP_WRITING) {
        notify(runner);
        return;
    }
    if (step->unusable)
        plan_without_helm(runner, step);
    else if (is_out_of_reach(runner, step))
        plan_without_tool(runner, step);
    else if (runner->plan->state == STEP_WRITING)
        take_result(runner, step);
    else if (!start_checks(runner))
        (runner->plan->state == STEP_QUEUED ? end_rechecks : end_previews)(runner);
    notify(runner);
}

static void step_writer_free(gpointer data)
{
    StepWriter *writer = data;
    writer->calls->destroy(writer->state);
    g_free(writer);
}

static void take_up_plan(Runner *runner)
{
    Plan *plan = runner->plan;
    EACH (Step, step, plan->steps) {
        const Writer *calls = step->via == VIA_HELM ? &helm_writer : &patch_writer;
        g_ptr_array_add(
            runner->writers,
            BOXED(StepWriter, calls, calls->create(runner->session, plan, step, on_step, runner)));
    }
    g_autoptr(GPtrArray) workloads = workloads_of(runner);
    while (g_ptr_array_remove(workloads, NULL))
        continue;
    plan_outline(plan, workloads, session_context(runner->session));
    plan->summary->needs_name = session_protected(runner->session);
    start_previews(runner, true);
}

static Plan *plan_release_again(const Runner *runner, const ActionRequest *request)
{
    const Plan *plan = runner->plan;
    const Model *model = session_model(runner->session);
    const Release *release = model_release(model, plan->release_id);
    g_autoptr(GPtrArray) workloads = model_workloads(model);
    ObjectRef group = {&resource_releases, plan->namespace, plan->name};
    if (release)
        return group_plan_new(&group, release, workloads, request);
    Plan *fresh = plan_new(request, NULL);
    fresh->title = g_strdup(plan->title);
    fresh->namespace = g_strdup(plan->namespace);
    plan_refuse(fresh, false, "The release is no longer there.");
    return fresh;
}

static Plan *plan_workloads_again(const Runner *runner, const ActionRequest *request)
{
    g_autoptr(GPtrArray) workloads = g_ptr_array_new();
    bool gone = false;
    EACH (const Step, step, runner->plan->steps) {
        Workload *workload = model_workload(session_model(runner->session), step->uid);
        gone |= step->uid && !workload;
        if (workload)
            g_ptr_array_add(workloads, workload);
    }
    Plan *fresh = plan_new(request, gone ? NULL : workloads);
    if (gone) {
        fresh->namespace = g_strdup(runner->plan->summary->namespace);
        plan_refuse(fresh, false, "A workload has been deleted.");
    }
    return fresh;
}

/* Plans anew, in the same Plan. `note` says why, and may be NULL. */
static void replan(Runner *runner, ActionRequest request, const char *note)
{
    g_ptr_array_set_size(runner->writers, 0);
    g_autoptr(Plan) fresh = runner->plan->release_id ? plan_release_again(runner, &request)
                                                     : plan_workloads_again(runner, &request);
    if (note)
        g_ptr_array_insert(fresh->notes, 0, g_strdup(note));
    Plan former = *runner->plan;
    *runner->plan = *fresh;
    *fresh = former;
    take_up_plan(runner);
}

Runner *runner_new(Session *session, Plan *plan, RestartLimits limits, RunnerListener listener,
                   void *data)
{
    Runner *runner = BOXED(Runner, session, plan, limits, listener, data, .asked = plan->request);
    runner->writers = g_ptr_array_new_with_free_func(step_writer_free);
    take_up_plan(runner);
    return runner;
}

void runner_free(Runner *runner)
{
    stop_waiting(runner);
    /* A writer that is freed may still log its write, so the plan goes last. */
    g_ptr_array_unref(runner->writers);
    plan_free(runner->plan);
    g_free(runner);
}

const Plan *runner_plan(const Runner *runner)
{
    return runner->plan;
}

/* The user's choices */

void runner_choose(Runner *runner, int revision)
{
    if (step_states[runner->plan->state].confirmed || !plan_preview(runner->plan)->choices->len)
        return;
    if (runner->plan->release_id) {
        ActionRequest request = runner->asked;
        request.revision = revision;
        replan(runner, request, NULL);
        return;
    }
    Step *step = each_last(runner->plan->steps);
    step->request.revision = revision;
    step->request.force = false; /* That was for another revision's objection. */
    start_previews(runner, true);
}

void runner_force(Runner *runner)
{
    if (runner->plan->state != STEP_REFUSED)
        return; /* No objection is on show, or it is one to another revision. */
    runner->plan->request.force = true;
    EACH (Step, step, runner->plan->steps)
        step->request.force |= step->state == STEP_REFUSED;
    start_previews(runner, false);
}

void runner_reveal(Runner *runner, bool reveal)
{
    if (step_states[runner->plan->state].confirmed)
        return;
    runner->reveal = reveal;
    start_previews(runner, true);
}

bool runner_confirm(Runner *runner, const char *typed)
{
    Plan *plan = runner->plan;
    const Preview *preview = plan_preview(plan);
    if (plan->state != STEP_READY || !plan->steps->len ||
        (preview->needs_name && g_strcmp0(typed, preview->name) != 0))
        return false;
    enter(runner, STEP_QUEUED);
    EACH (Step, step, plan->steps)
        step->state = STEP_QUEUED;
    /* Each write reads its own objects again. The recheck keeps an earlier write from going ahead
     * of a later one that no longer holds. */
    if (plan->steps->len > 1)
        start_checks(runner);
    else
        start_writes(runner);
    return true;
}

void runner_stop(Runner *runner)
{
    if (!plan_is_writing(runner->plan))
        return;
    runner->stopping = true;
    const StepWriter *writer = each_at(runner->writers, runner->turn);
    if (!writer || !writer->calls->has_sent(writer->state))
        interrupt(runner);
}

void runner_end(Runner *runner, guint seconds)
{
    runner_stop(runner);
    RUN_WHILE(plan_is_writing(runner->plan), seconds * 1000);
    if (plan_is_writing(runner->plan)) {
        abandon_step(runner, runner->turn);
        take_result(runner, step_in_turn(runner));
    }
}
