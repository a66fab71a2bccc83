/* `rollscope wait` */
#include "app/commands/commands.h"
#include "app/commands/source_notes.h"
#include "app/commands/wait/log_tail.h"
#include "app/commands/wait/recheck.h"
#include "app/common/gate.h"
#include "app/common/output.h"
#include "app/common/workload_name.h"

#include "model/objects/job.h"
#include "model/views/serving.h"
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum {
    TICK_MILLIS = 200,
    RECHECKS_AT_ONCE = 8,
    LEAST_STALE_LIMIT = MINUTE, /* Wait at least this long for a server to restart. */
    OVERTIME_SECONDS = 5,       /* Exit this long after --timeout if output is blocked. */
};

typedef struct Wait Wait;

typedef struct {
    Wait *wait;
    char *uid;
    char *namespace;
    char *name;
    char *title;
    Gate *gate;
    GateState state;
    Recheck *recheck; /* Only while every gate is open. */
    bool confirmed;
    gint64 log_deadline; /* Monotonic; 0 unless a crash log is awaited. */
} Target;

struct Wait {
    const Invocation *invocation;
    Session *session;
    GPtrArray *targets; /* NULL until the cluster has been read. */
    LogTail *tail;
    gint64 deadline; /* Monotonic. */

    bool ended;
    ExitCode code;
    GError *error;
};

static void end(Wait *wait, ExitCode code)
{
    wait->code = code;
    wait->ended = true;
}

/* `target` and `finding` may be NULL. */
static void print(Wait *wait, const char *type, const Target *target, const char *message,
                  const Finding *finding)
{
    Time now = session_now(wait->session);
    if (wait->invocation->options.output == OUTPUT_JSON) {
        g_autoptr(json_object) object = json_object_new_object();
        output_add_time(object, "time", now);
        output_add_text(object, "type", type);
        output_add_text(object, "namespace", target ? target->namespace : NULL);
        output_add_text(object, "workload", target ? target->name : NULL);
        output_add_text(object, "message", message);
        if (finding)
            json_object_object_add(object, "finding", output_finding_json(finding));
        output_json(object, true);
        return;
    }
    g_autofree char *time = settings_format_time(wait->invocation->settings, now, "%H:%M:%S");
    g_autofree char *text = finding ? output_finding_text(finding) : NULL;
    printf("%s %s%s%s\n", time, target ? target->title : "", target ? ": " : "", message);
    if (text)
        puts(text);
}

static void report(const char *line, const Finding *finding, void *data)
{
    const Target *target = data;
    print(target->wait, "progress", target, line, finding);
}

static void add_target(Wait *wait, const Workload *workload)
{
    EACH (const Target, other, wait->targets)
        if (g_str_equal(other->uid, workload->uid))
            return;

    const Options *options = &wait->invocation->options;
    const char *const *scope = session_namespaces(wait->session);
    g_autofree char *name = name_of(workload);
    Target *target = g_new(Target, 1);
    *target = (Target){
        wait,
        g_strdup(workload->uid),
        g_strdup(workload->namespace),
        g_strdup(workload->name),
        scope && !scope[1] ? g_strdup(name) : g_strconcat(name, " in ", workload->namespace, NULL),
        gate_new(workload, &(GateRules){options->stable_for, options->grace, report, target}),
    };
    g_ptr_array_add(wait->targets, target);
}

static void forget_recheck(Target *target)
{
    g_clear_pointer(&target->recheck, recheck_free);
    target->confirmed = false;
}

static void target_free(gpointer data)
{
    Target *target = data;
    forget_recheck(target);
    gate_free(target->gate);
    g_free(target->uid);
    g_free(target->namespace);
    g_free(target->name);
    g_free(target->title);
    g_free(target);
}

static bool find_targets(Wait *wait, GError **error)
{
    char **names = wait->invocation->arguments;
    wait->targets = g_ptr_array_new_with_free_func(target_free);
    for (char **name = names; *name; name++) {
        const Workload *workload = session_find(wait->session, *name, error);
        if (!workload)
            return false;
        if (cronjob_of(workload->edited->object))
            return error_set(error, APP_ERROR_USAGE,
                             "%s is a CronJob, which never finishes; wait for one of its runs, "
                             "with job/NAME",
                             *name);
        add_target(wait, workload);
    }
    if (*names)
        return true;

    if (sources_failed(wait->session, true))
        return error_set(error, APP_ERROR_CONFIG,
                         "the server did not list every kind of workload, so -l may miss some");
    if (!sources_check_default_kind(wait->session, error))
        return false;
    g_autoptr(GPtrArray) selected = session_workloads(wait->session);
    EACH (const Workload, workload, selected)
        if (!workload->kind->runs_jobs)
            add_target(wait, workload);
    return wait->targets->len || error_set(error, APP_ERROR_NOT_FOUND, "no workload matches -l %s",
                                           wait->invocation->options.selector);
}

/* Fails if the workload seems to be a canary and Canaries cannot be read. The target would look
 * scaled to zero, and so finished. */
static bool check_canary(const Wait *wait, const Workload *workload, GError **error)
{
    g_autofree char *primary = g_strconcat(workload->name, "-primary", NULL);
    const Kind *kind;
    for (guint i = 0; (kind = kind_at(i)); i++) {
        const Source *source = workload_source(workload, kind->resource);
        if (!kind->claims || workload->kind->runs_jobs || !source || source->listed ||
            source->state == SOURCE_ABSENT)
            continue;
        g_autoptr(GPtrArray) all = model_workloads(session_model(wait->session));
        EACH (const Workload, other, all)
            if (g_str_equal(other->name, primary) &&
                g_str_equal(other->namespace, workload->namespace))
                return error_set(error, APP_ERROR_CONFIG,
                                 "%s seems to be a canary, as there is a %s; its verdict needs a "
                                 "role that can list and watch %s",
                                 workload->name, primary, kind->resource->plural);
    }
    return true;
}

static const Workload *workload_of(const Target *target)
{
    return model_workload(session_model(target->wait->session), target->uid);
}

static bool begin(Wait *wait, GError **error)
{
    sources_print_notes(wait->session, wait->invocation->settings);
    if (!find_targets(wait, error))
        return false;
    EACH (const Target, target, wait->targets)
        if (!check_canary(wait, workload_of(target), error) ||
            !sources_check_evidence(workload_of(target), error))
            return false;
    return true;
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
 * opened. */
static bool confirm(Wait *wait)
{
    int unconfirmed = 0;
    EACH (Target, target, wait->targets)
        if (!target->confirmed && !gate_is_final(target->gate) &&
            ++unconfirmed <= RECHECKS_AT_ONCE && !target->recheck)
            target->recheck = recheck_new(wait->session, workload_of(target), on_rechecked, target);
    return !unconfirmed;
}

/* Whether to put off the verdict for a moment, so that a failure comes with the crash's log. */
static bool awaits_crash_log(Target *target, const Workload *workload)
{
    gint64 now = g_get_monotonic_time();
    if (!session_want_crash_logs(target->wait->session, workload))
        target->log_deadline = 0;
    else if (!target->log_deadline)
        target->log_deadline =
            MIN(now + CRASH_LOG_WAIT_MILLIS * G_TIME_SPAN_MILLISECOND, target->wait->deadline);
    return now < target->log_deadline;
}

static void evaluate(Wait *wait)
{
    Time now = session_now(wait->session);
    gint64 stale_limit = MAX(wait->invocation->options.grace, LEAST_STALE_LIMIT);
    bool all_open = true;
    EACH (Target, target, wait->targets) {
        const Workload *workload = workload_of(target);
        /* A burst of changes is reconciled in parts, so this workload may not be current yet. */
        target->state =
            workload && (workload_is_pending(workload) || awaits_crash_log(target, workload))
                ? GATE_PENDING
                : gate_evaluate(target->gate, workload, now, g_get_monotonic_time());
        all_open &= target->state == GATE_OPEN;
        if (gate_is_final(target->gate))
            continue;
        if (!workload || target->state == GATE_FAILED) {
            end(wait, EXIT_FAILED);
        } else if (!wait->ended && !sources_check_evidence(workload, &wait->error)) {
            end(wait, EXIT_UNAVAILABLE);
        } else if (workload->stale_since && now - workload->stale_since > stale_limit &&
                   !wait->ended) {
            error_set(&wait->error, APP_ERROR_CONFIG, "%s has been out of sight for %s; giving up",
                      target->title, text_span(now - workload->stale_since).text);
            end(wait, EXIT_UNAVAILABLE);
        } else if (wait->tail) {
            log_tail_follow(wait->tail, gate_revision(workload));
        }
    }
    if (all_open && !wait->ended && confirm(wait))
        end(wait, EXIT_DONE);
    EACH (Target, target, all_open ? NULL : wait->targets)
        forget_recheck(target);
}

static void on_changed(void *data)
{
    Wait *wait = data;
    if (wait->ended || !model_synced(session_model(wait->session)))
        return;
    if (!wait->targets)
        wait->ended = !begin(wait, &wait->error);
    if (!wait->ended)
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
    on_changed(wait);
    if (!wait->ended && g_get_monotonic_time() >= wait->deadline)
        end(wait, EXIT_TIMEOUT);
    return G_SOURCE_CONTINUE;
}

static void explain_timeout(Wait *wait)
{
    EACH (const Target, target, wait->targets) {
        const Workload *workload = workload_of(target);
        if (target->recheck && !target->confirmed)
            print(wait, "progress", target, "timed out before the server confirmed that", NULL);
        if (!workload || target->state == GATE_OPEN)
            continue;
        print(wait, "progress", target, "timed out", workload_worst(workload));
        g_autoptr(GPtrArray) sentences = view_serving(workload);
        EACH (const char, sentence, sentences)
            print(wait, "progress", target, sentence, NULL);
    }
}

static void print_last_logs(Wait *wait)
{
    GateState culprit = wait->code == EXIT_FAILED ? GATE_FAILED : GATE_PENDING;
    EACH (const Target, target, wait->targets) {
        if (target->state == culprit && workload_of(target)) {
            log_tail_finish(wait->tail, gate_revision(workload_of(target)));
            return;
        }
    }
}

static ExitCode conclude(Wait *wait)
{
    if (wait->error)
        return error_report(wait->error);
    if (wait->code == EXIT_TIMEOUT)
        explain_timeout(wait);
    if (wait->tail && wait->code != EXIT_DONE)
        print_last_logs(wait);

    const char *result = wait->code == EXIT_DONE     ? "succeeded"
                         : wait->code == EXIT_FAILED ? "failed"
                         : wait->targets             ? "timed out"
                                                     : "timed out before the cluster had answered";
    g_autofree char *unread =
        wait->invocation->arguments[0] ? NULL : sources_unread_kinds(wait->session);
    g_autofree char *message = g_strconcat(
        result, unread ? "; not seen, since the role forbids them: " : NULL, unread, NULL);
    print(wait, "result", NULL, message, NULL);
    return wait->code;
}

static void on_overtime(G_GNUC_UNUSED int number)
{
    _exit(EXIT_TIMEOUT);
}

static void on_signal(int number)
{
    raise(number);
    _exit(128 + number);
}

/* Makes sure that a signal or the timeout ends the process. The main loop cannot do so, because a
 * full pipe blocks it. Nor can the default action, which PID 1 in a container and a shell's
 * background job lack. */
static void ensure_end(gint64 timeout)
{
    struct sigaction once = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND | SA_NODEFER};
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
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
    if (!session)
        return error_report(error);

    /* If the reader closes the pipe, the initial EXIT_FAILED is the result. */
    Wait wait = {invocation, session, .code = EXIT_FAILED,
                 .deadline = g_get_monotonic_time() + options->timeout * G_USEC_PER_SEC};
    if (options->logs)
        wait.tail = log_tail_new(session_client(session), options->log_limit, options->output);
    session_add_listener(session,
                         &(SessionListener){on_changed, .failed = on_failed, .data = &wait});
    ensure_end(options->timeout);
    if (options->timeout <= options->stable_for && !names_only_jobs(invocation->arguments))
        fprintf(stderr, "rollscope: this cannot succeed: --timeout must exceed --stable-for (%s)\n",
                text_span(options->stable_for).text);

    guint ticker = g_timeout_add(TICK_MILLIS, on_tick, &wait);
    guint watch = output_watch(&wait.ended);
    while (!wait.ended)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(ticker);
    g_source_remove(watch);

    ExitCode code = conclude(&wait);
    output_flush();
    alarm(0);
    g_clear_pointer(&wait.tail, log_tail_free);
    g_clear_pointer(&wait.targets, g_ptr_array_unref);
    g_clear_error(&wait.error);
    return code;
}
