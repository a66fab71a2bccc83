/* The commands that write: one for each row of the table of actions. */
#include "app/action/runner.h"
#include "app/commands/action/print.h"
#include "app/commands/action/prompt.h"
#include "app/commands/commands.h"
#include "app/common/interrupt.h"
#include "app/common/workload_name.h"
#include "app/session/session_groups.h"
#include "model/plans/capacity.h"
#include "model/plans/group.h"
#include "util/print.h"

enum { LAST_WRITE_SECONDS = 3 };

typedef struct {
    const Options *options;
    Session *session;
    Runner *runner;
    const Plan *plan;
    Results *results;
} Run;

static void on_change(const Plan *plan, void *results)
{
    results_print_progress(results, plan);
}

/* A signal ends the wait and not the process, so that a write that was sent is still logged. */
static StepState await(const Run *run)
{
    const Plan *plan = run->plan;
    g_autoptr(Interrupt) interrupt = interrupt_new();
    interrupt_add_hangup(interrupt);
    while (!interrupt->received && (plan->state == STEP_CHECKING || plan_is_writing(plan)))
        g_main_context_iteration(NULL, TRUE);
    runner_end(run->runner, LAST_WRITE_SECONDS);
    results_print_progress(run->results, plan);
    /* The preview may have arrived together with the signal, and --yes must not then write. */
    return interrupt->received && plan->state == STEP_READY ? STEP_CHECKING : plan->state;
}

static bool has_consent(const Run *run)
{
    return run->options->confirm || (run->options->yes && !plan_preview(run->plan)->needs_name);
}

static bool will_prompt(const Run *run)
{
    return !has_consent(run) && !run->options->dry_run && action_prompt_possible();
}

/* When there is a prompt, the preview goes to standard error, so that the user sees it even if
 * standard output is redirected. */
static void show_preview(const Run *run)
{
    if (!will_prompt(run) && run->options->output != OUTPUT_TEXT)
        return;
    print_preview(will_prompt(run) ? stderr : stdout, run->plan, session_now(run->session));
    fflush(stdout);
}

static ExitCode succeed(const Run *run, const char *result, const char *message)
{
    bool warns = plan_has_warning(run->plan);
    results_print_rest(run->results, run->plan, result, message);
    if (run->options->output != OUTPUT_JSON && !warns)
        print(stdout, "\n%s\n", message);
    /* The write succeeded, so the exit code is 0, but a script's log must show the warning. */
    if (warns)
        print(stderr, "rollscope: %s\n", message);
    return EXIT_DONE;
}

static ExitCode fail(const Run *run, const char *result, const char *message)
{
    results_print_rest(run->results, run->plan, result, message);
    fflush(stdout);

    /* Keep a failed request's error code, which decides the exit code. */
    const GError *cause = plan_error(run->plan);
    g_autoptr(GError) error = g_error_new_literal(cause ? cause->domain : APP_ERROR,
                                                  cause ? cause->code : APP_ERROR_FAILED, message);
    return error_report(error);
}

static ExitCode refuse(const Run *run)
{
    const Preview *preview = plan_preview(run->plan);
    bool unchosen = preview->choices->len > 1 && !preview->revision;
    g_autofree char *message = g_strconcat(preview->refusal,
                                           preview->forceable ? " Add --force to go ahead even so."
                                           : unchosen         ? " --to-revision takes its number."
                                                              : "",
                                           NULL);
    return fail(run, "refused", message);
}

static char *explain_lack_of_terminal(const Run *run)
{
    const Preview *preview = plan_preview(run->plan);
    if (!preview->needs_name)
        return g_strdup("Nothing was written: there is no terminal to ask at. Add --yes.");
    return g_strdup_printf("Nothing was written: this context is protected, and there is no "
                           "terminal to ask at. Add --confirm %s.",
                           plan_is_single(run->plan) ? "with the workload's name" : preview->name);
}

/* Confirms the plan, or returns why not. */
static char *seek_consent(const Run *run)
{
    const Preview *preview = plan_preview(run->plan);
    bool single = plan_is_single(run->plan);
    if (!will_prompt(run) && !has_consent(run))
        return explain_lack_of_terminal(run);

    /* A long list may have pushed the title off the screen. */
    if (will_prompt(run) && !single)
        print(stderr, "\n%s, in %s%s%s.", preview->title, preview->context,
              *preview->context ? " / " : "", preview->namespace);
    g_autofree char *answer =
        will_prompt(run) ? action_prompt(preview) : g_strdup(run->options->confirm);
    if (will_prompt(run) && !answer)
        return g_strdup("Cancelled. Nothing was written.");
    if ((run->options->confirm && !g_str_equal(answer, preview->name)) ||
        !runner_confirm(run->runner, answer))
        return g_strdup_printf("That is not %s. Nothing was written.",
                               single ? "the workload's name" : preview->name);
    return NULL;
}

/* Helm's own dry run checks no object, so it is not run. */
static const char *describe_dry_run(const Plan *plan)
{
    const Step *last = each_last(plan->steps);
    return last && last->via == VIA_HELM ? "Helm was not run. Nothing was written."
                                         : "The server would accept it. Nothing was written.";
}

static ExitCode run_to_end(const Run *run)
{
    for (;;) {
        StepState state = await(run);
        const char *message = run->plan->message;
        if (state == STEP_WRITTEN)
            return succeed(run, step_states[state].result, message);
        if (state == STEP_FAILED)
            return fail(run, step_states[state].result, message);
        if (state == STEP_CHECKING)
            return fail(run, "cancelled", "Interrupted. Nothing was written.");

        /* A message here means that an object changed after the preview. --yes and --confirm do
         * not cover the new state. */
        if (message && will_prompt(run))
            print(stderr, "\n%s\n\n", message);
        show_preview(run);
        if (state == STEP_REFUSED)
            return refuse(run);
        if (message && !will_prompt(run))
            return fail(run, "changed", message);
        if (run->options->dry_run)
            return succeed(run, "dry-run", describe_dry_run(run->plan));

        g_autofree char *objection = seek_consent(run);
        if (objection)
            return fail(run, "cancelled", objection);
    }
}

static Plan *plan_group(Session *session, const char *name, const ActionRequest *request,
                        GError **error)
{
    if (name_group(name) == &resource_releases && !session_load_release(session, name, error))
        return NULL;
    NamedGroup group;
    if (!session_find_group(session, name, &group, error))
        return NULL;
    g_autoptr(GPtrArray) workloads = model_workloads(session_model(session));
    return group_plan_new(&group.ref, group.release, workloads, request);
}

static Plan *plan_for_pod(const Session *session, const ActionRequest *request, GError **error)
{
    g_autoptr(GPtrArray) workloads = session_workloads(session);
    g_autoptr(GPtrArray) owners = g_ptr_array_new();
    EACH (Workload, workload, workloads)
        if (workload_pod(workload, request->pod))
            g_ptr_array_add(owners, workload);
    if (owners->len == 1)
        return plan_new(request, owners);
    g_autofree char *scope = session_describe_scope(session);
    if (owners->len)
        error_set(error, APP_ERROR_FAILED, "pod/%s is in %u namespaces; name one with -n",
                  request->pod, owners->len);
    else
        error_set(error, APP_ERROR_NOT_FOUND, "pod/%s is not among the pods that were read in %s",
                  request->pod, scope);
    return NULL;
}

static Plan *make_plan(Session *session, char **names, const ActionRequest *request, GError **error)
{
    if (request->pod)
        return plan_for_pod(session, request, error);
    if (name_group(*names))
        return plan_group(session, *names, request, error);
    g_autoptr(GPtrArray) workloads = g_ptr_array_new();
    for (; *names; names++) {
        Workload *workload = session_find(session, *names, error);
        if (!workload)
            return NULL;
        g_ptr_array_add(workloads, workload);
    }
    return plan_new(request, workloads);
}

static bool check_groups(char **names, const ActionRequest *request, GError **error)
{
    for (char **name = names; *name; name++) {
        if (!name_group(*name))
            continue;
        if (!group_has_action(name_group(*name), request->type))
            return error_set(error, APP_ERROR_USAGE, "%s has no %s. %s", *name,
                             action_name(request->type), group_actions_text);
        if (names[1])
            return error_set(error, APP_ERROR_USAGE,
                             "%s stands for several workloads, so it must be the only NAME", *name);
    }
    return true;
}

ExitCode action_run(const Invocation *invocation)
{
    const Options *options = &invocation->options;
    char **names = invocation->arguments;
    ActionRequest request = {.revision = (int)MIN(options->to_revision, G_MAXINT),
                             .from_revision = (int)MIN(options->from_revision, G_MAXINT),
                             .force = options->force,
                             .full = options->full,
                             .replicas = (int)options->replicas,
                             .no_hold = options->no_hold,
                             .use_helm = !options->templates_only,
                             .templates_only = options->templates_only};
    while (!g_str_equal(action_name(request.type), invocation->command->name))
        request.type++;

    g_autoptr(GError) error = NULL;
    if (action_is(request.type, ACTION_OF_POD)) {
        request.pod = g_intern_string(name_bare(*names));
        if (!g_str_has_prefix(*names, "pod/") && !g_str_has_prefix(*names, "pods/"))
            error_set(&error, APP_ERROR_USAGE, "%s takes a pod, as pod/NAME, not \"%s\"",
                      action_name(request.type), *names);
    }
    if (error || !check_groups(names, &request, &error))
        return error_report(error);
    bool waits = action_is(request.type, ACTION_IN_TURN) && (names[1] || name_group(*names)) &&
                 !options->dry_run;
    g_autoptr(Session) session =
        invocation_open_session(invocation, waits ? SESSION_FOLLOW : SESSION_ONCE, &error);
    if (!session || !session_load(session, &error))
        return error_report(error);
    Plan *plan = make_plan(session, names, &request, &error);
    if (!plan)
        return error_report(error);

    g_auto(Results) results = {options->output == OUTPUT_JSON};
    g_autoptr(Runner) runner = runner_new(
        session, plan, (RestartLimits){options->grace, options->timeout}, on_change, &results);
    return run_to_end(&(Run){options, session, runner, plan, &results});
}
