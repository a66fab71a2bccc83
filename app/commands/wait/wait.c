/* `rollscope wait`: evaluates its targets until there is a verdict, a timeout or a signal. */
#include "app/commands/wait/wait.h"

#include <signal.h>
#include <unistd.h>

#include "app/commands/commands.h"
#include "app/commands/source_notes.h"
#include "app/common/output.h"
#include "app/common/workload_name.h"
#include "app/session/session_groups.h"
#include "model/releases/release.h"
#include "util/print.h"

enum {
    TICK_MILLIS = 200,
    FRESH_MILLIS = 1000,        /* A list that is younger than this counts as a confirmation. */
    LEAST_STALE_LIMIT = MINUTE, /* Wait at least this long for a server to restart. */
    SIGNAL_SECONDS = 1,         /* Exit this long after a signal if output is blocked. */
    OVERTIME_SECONDS = 5,       /* Exit this long after --timeout if output is blocked. */
};

static volatile sig_atomic_t caught_signal;

static void end(Wait *wait, ExitCode code)
{
    wait->code = code;
    wait->ended = true;
}

static void on_changed(void *data);

static void on_rechecked(const char *mismatch, void *data)
{
    Target *target = data;
    target->confirmed = !mismatch;
    if (mismatch)
        gate_restart(target->gate, mismatch, g_get_monotonic_time());
    on_changed(target->wait);
}

/* Starts rechecks, and returns whether the server has confirmed every target since the last gate
 * opened. The workloads were listed without the server's cache, so at first no recheck is needed.
 */
static bool confirm(Wait *wait)
{
    if (g_get_monotonic_time() - wait->started < FRESH_MILLIS * G_TIME_SPAN_MILLISECOND)
        return true;
    int unconfirmed = 0;
    EACH (Target, target, wait->targets)
        if (!target->confirmed && !target->is_hook && !gate_is_final(target->gate) &&
            ++unconfirmed <= RECHECKS_AT_ONCE && !target->recheck)
            target->recheck =
                recheck_new(wait->session, target_workload(target), on_rechecked, target);
    return !unconfirmed;
}

/* Whether to put off the verdict for a moment, so that a failure comes with the crash's log. */
static bool awaits_causes(Target *target, const Workload *workload)
{
    gint64 now = g_get_monotonic_time();
    if (!session_want_causes(target->wait->session, workload))
        target->log_deadline = 0;
    else if (!target->log_deadline)
        target->log_deadline =
            MIN(now + CAUSE_WAIT_MILLIS * G_TIME_SPAN_MILLISECOND, target->wait->deadline);
    return now < target->log_deadline;
}

static Time stale_limit(const Wait *wait)
{
    return MAX(wait->invocation->options.grace, LEAST_STALE_LIMIT);
}

/* Whether to go on waiting for a first list that has failed for `lasted` seconds. One that fails to
 * the end is no timeout, for which a pipeline would roll back. */
static bool may_retry(const Wait *wait, Time lasted)
{
    return !wait->overdue && lasted <= stale_limit(wait);
}

static bool give_up_if_stale(Wait *wait, const Target *target, Time stale_since)
{
    Time lasted = stale_since ? session_now(wait->session) - stale_since : 0;
    if (wait->ended || lasted <= stale_limit(wait))
        return false;
    error_set(&wait->error, APP_ERROR_CONFIG, "%s has been out of sight for %s; giving up",
              target->title, text_span(lasted).text);
    end(wait, EXIT_UNAVAILABLE);
    return true;
}

/* A source that has failed may come back, but not one that the role forbids. */
static bool give_up_if_unseen(Wait *wait, const Target *target, const Workload *workload)
{
    Doubt doubt = gate_doubt(target->gate, workload);
    if (wait->ended || !doubt.source || doubt.source->state == SOURCE_LOADING)
        return false;
    bool stale = doubt.source->state == SOURCE_STALE;
    if (stale && doubt.source->was_live)
        return give_up_if_stale(wait, target, doubt.source->since);
    if (stale && may_retry(wait, session_now(wait->session) - doubt.source->since))
        return false;
    sources_vouch(doubt, &wait->error);
    end(wait, EXIT_UNAVAILABLE);
    return true;
}

static void evaluate_gate(Target *target, const Workload *workload)
{
    if (workload)
        session_want_samples(target->wait->session, workload, false);
    /* A burst of changes is reconciled in parts, so this workload may not be current yet. */
    if (workload && (workload_is_pending(workload) || awaits_causes(target, workload))) {
        target->state = GATE_PENDING;
        return;
    }
    if (workload)
        target_follow_release(target, workload);
    target_set_state(target,
                     gate_evaluate(target->gate, workload, session_now(target->wait->session),
                                   g_get_monotonic_time()));
}

static bool fails_its_release(const Target *hook)
{
    g_autoptr(GPtrArray) all = model_releases(session_model(hook->wait->session));
    return release_gate_depends_on(hook->release->release_gate, target_release(hook->release), all,
                                   target_workload(hook));
}

/* A hook can fail the wait, but only its release holds the wait up: a tool may delete a hook as
 * soon as it ends. */
static void evaluate_hook(Wait *wait, Target *target)
{
    const Workload *workload = target_workload(target);
    if (!workload && !gate_is_final(target->gate)) {
        target->log_deadline = 0;
        return;
    }
    evaluate_gate(target, workload);
    if (target->state == GATE_FAILED && fails_its_release(target))
        end(wait, EXIT_FAILED);
    else if (wait->tail && workload)
        log_tail_follow(wait->tail, gate_revision(workload));
}

static void evaluate_workload(Wait *wait, Target *target)
{
    const Workload *workload = target_workload(target);
    evaluate_gate(target, workload);
    if (gate_is_final(target->gate))
        return;
    if (!workload || target->state == GATE_FAILED)
        end(wait, EXIT_FAILED);
    else if (!give_up_if_unseen(wait, target, workload) && wait->tail)
        log_tail_follow(wait->tail, gate_revision(workload));
}

/* Returns the worst state among the releases. */
static GateState evaluate_releases(Wait *wait)
{
    GateState worst = GATE_OPEN;
    EACH (Target, release, wait->releases) {
        ReleaseGate *gate = release->release_gate;
        target_set_state(release, release_gate_evaluate(gate, target_release(release),
                                                        session_now(wait->session)));
        if (release->state != GATE_OPEN && worst != GATE_FAILED)
            worst = release->state;
        if (!wait->ended && !targets_add_members(wait, release, &wait->error))
            end(wait, EXIT_UNAVAILABLE);
        give_up_if_stale(wait, release, gate->stale_since);
    }
    return worst;
}

/* Ends with success, unless a release's own result was not seen. Ready workloads are not enough,
 * since an upgrade can fail before it changes any. */
static void succeed(Wait *wait)
{
    end(wait, EXIT_DONE);
    EACH (const Target, release, wait->releases) {
        g_autofree char *unseen = target_unproved(release);
        if (!unseen || wait->error)
            continue;
        error_set(&wait->error, APP_ERROR_CONFIG,
                  "no verdict on %s: its workloads are ready, but %s; make that readable, or wait "
                  "for the workloads alone, by name or with -l",
                  release->title, unseen);
        end(wait, EXIT_UNAVAILABLE);
    }
}

/* Whether all that the releases ship is known and watched. Sets `outgrown` if a namespace is
 * missing. */
static bool covers_releases(Wait *wait)
{
    bool known = true;
    EACH (const Target, target, wait->releases) {
        const Release *release = target_release(target);
        g_autofree char *unwatched = release ? release_unwatched_namespaces(release) : NULL;
        wait->outgrown |= unwatched && !wait->cannot_widen;
        known &= !release || !release_ask_parts(release);
    }
    return known && !wait->outgrown;
}

/* Starts again with more namespaces, which a listener's callback may not do. */
static void widen(Wait *wait)
{
    wait->outgrown = false;
    EACH (const Target, target, wait->releases) {
        const Release *release = target_release(target);
        g_autofree char *unwatched = release ? release_unwatched_namespaces(release) : NULL;
        if (!unwatched)
            continue;
        g_autofree char *line = g_strconcat("it also ships to ", unwatched, NULL);
        target_print(target, line, NULL);
        if (session_watch_parts(wait->session, release)) {
            targets_clear(wait);
            return;
        }
        wait->cannot_widen = true;
    }
}

static void evaluate(Wait *wait)
{
    GateState releases = evaluate_releases(wait);
    bool all_open = releases == GATE_OPEN, awaits_log = false;
    if (wait->ended)
        return;
    EACH (Target, target, wait->targets) {
        if (target->is_hook)
            evaluate_hook(wait, target);
        else
            evaluate_workload(wait, target);
        bool logs_due = g_get_monotonic_time() < target->log_deadline;
        all_open &= target->is_hook ? !logs_due && !(target_workload(target) &&
                                                     workload_is_pending(target_workload(target)))
                                    : target->state == GATE_OPEN;
        awaits_log |= logs_due;
    }
    if (releases == GATE_FAILED && !awaits_log && !wait->ended)
        end(wait, EXIT_FAILED);
    if (all_open && !wait->ended && confirm(wait))
        succeed(wait);
    EACH (Target, target, wait->targets)
        if (!all_open)
            target_forget_recheck(target);
}

/* The model is synced once each kind is listed, but a release or -l needs their watches too. A list
 * that comes after a failure finds the model synced already, and is reconciled in parts. */
static bool can_find_targets(const Wait *wait)
{
    if (wait->retried && model_is_behind(session_model(wait->session)))
        return false;
    char **names = wait->invocation->arguments;
    bool chooses = !*names;
    for (char **name = names; *name; name++)
        chooses |= name_group(*name) == &resource_releases;
    const Source *missing =
        model_doubt(session_model(wait->session), &all_clear_listed, NULL).source;
    return !chooses || !missing || missing->state != SOURCE_LOADING;
}

/* Returns whether they are found. If not, the wait has ended, or will try again. */
static bool find_targets(Wait *wait)
{
    if (!wait->retried)
        sources_print_notes(wait->session, wait->invocation->settings);
    g_clear_error(&wait->retried);
    bool found = targets_find(wait, &wait->error);
    if (g_error_matches(wait->error, APP_ERROR, APP_ERROR_STALE) &&
        may_retry(wait, (g_get_monotonic_time() - wait->started) / G_USEC_PER_SEC)) {
        wait->retried = g_steal_pointer(&wait->error);
        targets_clear(wait);
    }
    wait->ended = !found && !wait->retried;
    return found;
}

static void on_changed(void *data)
{
    Wait *wait = data;
    if (wait->ended || !model_synced(session_model(wait->session)) ||
        (!wait->targets && !can_find_targets(wait)))
        return;
    if ((wait->targets || find_targets(wait)) && covers_releases(wait))
        evaluate(wait);
    wait->ended |= !output_flush();
}

static void on_failed(const GError *error, void *data)
{
    Wait *wait = data;
    if (!wait->ended)
        wait->error = g_error_copy(error);
    wait->ended = true;
}

static gboolean on_tick(gpointer data)
{
    Wait *wait = data;
    wait->overdue = g_get_monotonic_time() >= wait->deadline;
    on_changed(wait);
    if (!wait->ended && wait->overdue) {
        wait->error = g_steal_pointer(&wait->retried);
        end(wait, wait->error ? EXIT_UNAVAILABLE : EXIT_TIMEOUT);
    }
    return G_SOURCE_CONTINUE;
}

/* Ends the process by the signal that it caught. */
static G_NORETURN void pass_signal_on(void)
{
    signal(caught_signal, SIG_DFL);
    raise(caught_signal);
    _exit(128 + caught_signal);
}

static void on_overtime(G_GNUC_UNUSED int number)
{
    if (caught_signal)
        pass_signal_on();
    _exit(EXIT_TIMEOUT);
}

/* Leaves the main loop a moment to write the summary. A second signal changes nothing, since
 * `timeout` sends two at once. */
static void on_signal(int number)
{
    if (caught_signal)
        return;
    caught_signal = number;
    alarm(SIGNAL_SECONDS);
}

/* Makes sure that a signal or the timeout ends the process. The main loop cannot do so, because a
 * full pipe blocks it. Nor can the default action, which PID 1 in a container and a shell's
 * background job lack. */
static void ensure_end(gint64 timeout)
{
    struct sigaction action = {.sa_handler = on_signal};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGALRM, on_overtime);
    alarm(timeout + OVERTIME_SECONDS);
}

static bool names_only_jobs(char **names)
{
    for (char **name = names; *name; name++)
        if (!name_may_be(*name, &resource_jobs))
            return false;
    return *names != NULL;
}

ExitCode wait_run(const Invocation *invocation)
{
    const Options *options = &invocation->options;
    g_autoptr(GError) error = NULL;
    g_autoptr(Session) session = invocation_open_session(invocation, SESSION_FOLLOW, &error);
    FILE *summary;
    if (!session || !output_open_summary(options->summary, &summary, &error))
        return error_report(error);

    /* If the reader closes the pipe, the initial EXIT_FAILED is the result. */
    Wait wait = {invocation, session, .code = EXIT_FAILED, .started = g_get_monotonic_time(),
                 .deadline = g_get_monotonic_time() + options->timeout * G_USEC_PER_SEC};
    if (options->logs)
        wait.tail = log_tail_new(session_client(session), options->log_limit, options->output);
    session_add_listener(session,
                         &(SessionListener){on_changed, .failed = on_failed, .data = &wait});
    ensure_end(options->timeout);
    if (options->timeout <= options->stable_for && !names_only_jobs(invocation->arguments))
        print(stderr, "rollscope: this cannot succeed: --timeout must exceed --stable-for (%s)\n",
              text_span(options->stable_for).text);

    guint ticker = g_timeout_add(TICK_MILLIS, on_tick, &wait);
    guint watch = output_watch(&wait.ended);
    while (!wait.ended && !caught_signal) {
        g_main_context_iteration(NULL, TRUE);
        if (wait.outgrown && !wait.ended)
            widen(&wait);
    }
    wait.cancelled = caught_signal;
    g_source_remove(ticker);
    g_source_remove(watch);

    ExitCode code = wait_print_result(&wait, summary);
    g_clear_pointer(&summary, fclose);
    if (caught_signal)
        pass_signal_on();
    alarm(0);
    g_clear_pointer(&wait.tail, log_tail_free);
    targets_clear(&wait);
    g_clear_error(&wait.retried);
    g_clear_error(&wait.error);
    return code;
}
