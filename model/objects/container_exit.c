#include "model/objects/container_exit.h"

#include "model/store/store.h"
#include "util/intern.h"
#include "util/json_path.h"

/* For an instance that it has lost track of, the kubelet makes up an exit with code 137. */
static json_object *latest_exit(json_object *status)
{
    json_object *ended = lookup(status, "state.terminated");
    json_object *last = lookup(status, "lastState.terminated");
    return ended ? ended : lookup_is(last, "reason", "ContainerStatusUnknown") ? NULL : last;
}

ContainerExit *container_exit_read(json_object *status)
{
    json_object *ended = latest_exit(status);
    ContainerExit *exit = g_new(ContainerExit, 1);
    *exit = (ContainerExit){
        .container = lookup_interned(status, "name"),
        .exit_code = ended ? lookup_int(ended, "exitCode") : EXIT_CODE_UNKNOWN,
        .restarts = lookup_int(status, "restartCount"),
        .out_of_memory = lookup_is(ended, "reason", "OOMKilled"),
        .never_started = text_among(lookup_text(ended, "reason"), "StartError ContainerCannotRun"),
        .is_current = lookup(status, "state.terminated") != NULL,
        .started = lookup_time(ended, "startedAt"),
        .finished = lookup_time(ended, "finishedAt"),
        .running_since = lookup_time(status, "state.running.startedAt"),
    };
    return exit;
}

ContainerExit *container_exit_read_restart(json_object *status, Time accepted)
{
    ContainerExit *exit = container_exit_read(status);
    /* The kubelet drops `lastState` when it removes the dead container, which it often does while
     * the next one runs. The average time between restarts then stands for the last run. */
    if (!latest_exit(status) && exit->restarts > 0) {
        exit->finished = exit->running_since;
        exit->started = exit->finished - (exit->finished - accepted) / exit->restarts;
    }
    return exit;
}

void container_exit_free(ContainerExit *exit)
{
    if (exit)
        intern_unref(exit->container);
    g_free(exit);
}

char *container_exit_describe(const ContainerExit *exit)
{
    if (exit->out_of_memory)
        return g_strdup_printf("container %s was killed (OOMKilled)", exit->container);
    if (exit->exit_code == EXIT_CODE_UNKNOWN)
        return g_strdup_printf("container %s has restarted %d time%s, and the kubelet has dropped "
                               "its exit code",
                               exit->container, exit->restarts, text_plural(exit->restarts));
    if (exit->never_started)
        return g_strdup_printf("container %s could not be started", exit->container);
    /* The signals of a program's own faults. The others come from outside. */
    const char *signal = exit->exit_code == 132   ? " (SIGILL)"
                         : exit->exit_code == 134 ? " (SIGABRT)"
                         : exit->exit_code == 139 ? " (SIGSEGV)"
                                                  : "";
    return g_strdup_printf("container %s exited with code %d%s", exit->container, exit->exit_code,
                           signal);
}

gint64 container_exit_run_time(const ContainerExit *exit)
{
    return exit->started > 0 ? MAX(exit->finished - exit->started, 0) : 0;
}

bool container_exit_follows_long_run(const ContainerExit *exit)
{
    /* The kubelet resets its back-off after ten minutes. Memory can take longer to fill. */
    return container_exit_run_time(exit) > (gint64)(exit->out_of_memory ? 30 : 10) * MINUTE;
}

/* Keeps the details of an exit that was watched, when the kubelet no longer reports them. */
static void carry_over(const ContainerExit *before, ContainerExit *after)
{
    if (after->exit_code != EXIT_CODE_UNKNOWN || before->container != after->container ||
        before->restarts + !before->running_since != after->restarts + !after->running_since)
        return;
    ContainerExit running = *after;
    *after = *before;
    after->restarts = running.restarts;
    after->running_since = running.running_since;
    after->is_current = false;
}

/* The node's clock */

int clock_lag_between(Time on_server, Time on_node)
{
    Time lag = on_server - on_node;
    return lag > REPORTED_WITHIN && lag <= GREATEST_LAG ? (int)lag : 0;
}

/* A kubelet takes a pod on as soon as the server has bound it. A start that seems late proves
 * nothing, since the kubelet may have been away. */
int clock_lag_at_start(json_object *pod)
{
    Time bound = lookup_time(lookup_condition(pod, "PodScheduled"), "lastTransitionTime");
    return clock_lag_between(bound, lookup_time(pod, "status.startTime"));
}

static Time latest_time(const ContainerExit *exit)
{
    return MAX(exit->finished, exit->running_since);
}

/* A watch that resumes first tells of what it missed, however long ago that was. */
static bool is_prompt(const Update *update)
{
    const Source *pods = store_source(update->store, &resource_pods, update->after->namespace);
    return update->watched && pods->state != SOURCE_STALE &&
           update->time - pods->resumed > REPORTED_WITHIN;
}

/* A container that is seen to exit or to start again has done so just now, whatever time its node
 * gives. Several restarts at once are a late report instead, which dates nothing. */
static void measure_lag(const Update *update, const ContainerExit *last, ContainerExit *exit,
                        int new_restarts)
{
    Time lag = update->time - latest_time(exit);
    bool is_next = new_restarts == 1 || (!new_restarts && last->container == exit->container &&
                                         last->running_since && !exit->running_since);
    if (is_prompt(update) && is_next && latest_time(exit) != latest_time(last) &&
        ABS(lag) <= GREATEST_LAG) {
        exit->clock_lag = ABS(lag) > REPORTED_WITHIN ? (int)lag : 0;
        exit->lag_was_watched = true;
    } else if (last->lag_was_watched) {
        exit->clock_lag = last->clock_lag;
        exit->lag_was_watched = true;
    }
}

void container_exit_update(const Update *update, const ContainerExit *before, ContainerExit *after,
                           int new_restarts)
{
    if (!before || !after)
        return;
    carry_over(before, after);
    measure_lag(update, before, after, new_restarts);
}
