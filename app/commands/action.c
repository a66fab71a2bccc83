/* pause, resume, redeploy, rollback, promote, abort and retry. */
#include "app/action/action.h"
#include "app/commands/action_print.h"
#include "app/commands/action_prompt.h"
#include "app/commands/commands.h"
#include "app/common/interrupt.h"

typedef struct {
    const Options *options;
    Session *session;
    Action *action;
} Run;

static void on_change(G_GNUC_UNUSED Action *action, G_GNUC_UNUSED void *data)
{
}

/* A signal ends the wait and not the process, so that a write that was sent is still logged. */
static ActionState await(Action *action)
{
    g_autoptr(Interrupt) interrupt = interrupt_new();
    while (!interrupt->received &&
           (action_state(action) == ACTION_PREPARING || action_state(action) == ACTION_WRITING))
        g_main_context_iteration(NULL, TRUE);
    action_stop_handing_back(action);
    return action_state(action);
}

static bool has_consent(const Run *run)
{
    return run->options->confirm || (run->options->yes && !action_preview(run->action)->needs_name);
}

static bool will_prompt(const Run *run)
{
    return !has_consent(run) && !run->options->dry_run && action_prompt_possible();
}

/* When there is a prompt, the preview goes to standard error, so that the user sees it even if
 * standard output is redirected. */
static void show_preview(const Run *run)
{
    if (will_prompt(run) || run->options->output == OUTPUT_TEXT)
        action_print_text(will_prompt(run) ? stderr : stdout, action_preview(run->action),
                          session_now(run->session));
    fflush(stdout);
}

static ExitCode succeed(const Run *run, const char *result, const char *message)
{
    HandBackResult hand_back = action_hand_back(run->action);
    if (run->options->output == OUTPUT_JSON)
        action_print_json(action_preview(run->action), result, hand_back_name(hand_back), message);
    else if (hand_back != HAND_BACK_FAILED)
        printf("\n%s\n", message);
    /* The write succeeded, so the exit code is 0, but a script's log must show the failed second
     * patch. */
    if (hand_back == HAND_BACK_FAILED)
        fprintf(stderr, "rollscope: %s\n", message);
    return EXIT_DONE;
}

static ExitCode fail(const Run *run, const char *result, const char *message)
{
    if (run->options->output == OUTPUT_JSON)
        action_print_json(action_preview(run->action), result, NULL, message);
    fflush(stdout);

    /* Keep a failed request's error code, which decides the exit code. */
    const GError *cause = action_error(run->action);
    g_autoptr(GError) error = g_error_new_literal(cause ? cause->domain : APP_ERROR,
                                                  cause ? cause->code : APP_ERROR_FAILED, message);
    return error_report(error);
}

static ExitCode refuse(const Run *run)
{
    const Preview *preview = action_preview(run->action);
    bool unchosen = preview->choices->len > 1 && !preview->revision;
    g_autofree char *message = g_strconcat(preview->refusal,
                                           preview->forceable ? " Add --force to go ahead even so."
                                           : unchosen         ? " --to-revision takes its number."
                                                              : "",
                                           NULL);
    return fail(run, "refused", message);
}

/* Confirms the action, or returns why not. */
static const char *seek_consent(const Run *run)
{
    const Preview *preview = action_preview(run->action);
    if (!will_prompt(run) && !has_consent(run))
        return preview->needs_name
                   ? "Nothing was written: this context is protected, and there is no terminal to "
                     "ask at. Add --confirm with the workload's name."
                   : "Nothing was written: there is no terminal to ask at. Add --yes.";

    g_autofree char *answer =
        will_prompt(run) ? action_prompt(preview) : g_strdup(run->options->confirm);
    if (will_prompt(run) && !answer)
        return "Cancelled. Nothing was written.";
    if ((run->options->confirm && !g_str_equal(answer, preview->name)) ||
        !action_confirm(run->action, answer))
        return "That is not the workload's name. Nothing was written.";
    return NULL;
}

static ExitCode run_to_end(const Run *run)
{
    for (;;) {
        ActionState state = await(run->action);
        const char *message = action_message(run->action);
        if (state == ACTION_DONE)
            return succeed(run, action_state_name(state), message);
        if (state > ACTION_DONE)
            return fail(run, action_state_name(state), message);
        if (state == ACTION_WRITING)
            return fail(run, "unknown", "Interrupted. It may or may not have been written.");
        if (state == ACTION_PREPARING)
            return fail(run, "cancelled", "Interrupted. Nothing was written.");

        /* A message here means that the object changed after the preview. --yes and --confirm do
         * not cover the new state. */
        if (message && will_prompt(run))
            fprintf(stderr, "\n%s\n\n", message);
        show_preview(run);
        if (state == ACTION_REFUSED)
            return refuse(run);
        if (message && !will_prompt(run))
            return fail(run, "changed", message);
        if (run->options->dry_run)
            return succeed(run, "dry-run", "The server would accept it. Nothing was written.");

        const char *objection = seek_consent(run);
        if (objection)
            return fail(run, "cancelled", objection);
    }
}

ExitCode action_run(const Invocation *invocation)
{
    const Options *options = &invocation->options;
    ActionRequest request = {.revision = (int)MIN(options->to_revision, G_MAXINT),
                             .force = options->force,
                             .full = options->full};
    while (!g_str_equal(action_name(request.type), invocation->command->name))
        request.type++;

    g_autoptr(GError) error = NULL;
    g_autoptr(Session) session = invocation_open_session(invocation, SESSION_ONCE, &error);
    if (!session || !session_load(session, &error))
        return error_report(error);
    const Workload *workload = session_find(session, invocation->arguments[0], &error);
    if (!workload)
        return error_report(error);

    g_autoptr(Action) action = action_begin(session, workload, &request, on_change, NULL);
    return run_to_end(&(Run){options, session, action});
}
