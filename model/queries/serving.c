#include "model/queries/serving.h"

#include "model/objects/disruption.h"
#include "model/objects/event_class.h"
#include "model/objects/job.h"
#include "model/queries/logs.h"
#include "model/workload/workload_private.h"

enum { MOST_RUNS = 3 };

static char *describe_schedule(const Workload *workload, const CronJob *cronjob)
{
    g_autofree char *schedule = cronjob_describe_schedule(cronjob);
    if (workload->paused)
        return g_strdup_printf("Schedule %s: suspended", schedule);
    if (!cronjob->cron)
        return g_strdup_printf("Schedule %s: not understood, so a missed run would not show",
                               schedule);
    if (cronjob->zone && cron_lacks_zone(cronjob->cron))
        return g_strdup_printf("Schedule %s: this machine lacks that time zone", schedule);
    Time next = cron_next(cronjob->cron, workload_now(workload));
    if (!next)
        return g_strdup_printf("Schedule %s: no run within five years", schedule);
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(next);
    g_autofree char *time =
        date ? g_date_time_format(date, "%F %R UTC") : g_strdup("no known time");
    return g_strdup_printf("Schedule %s: next at %s", schedule, time);
}

/* Sentences on the schedule and the newest runs of a Job or a CronJob. */
static GPtrArray *view_runs(const Workload *workload)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    const Side *side = workload->edited;
    if (cronjob_of(side->object))
        g_ptr_array_add(lines, describe_schedule(workload, cronjob_of(side->object)));
    EACH_REVERSED (const RevisionPods, run, side->revisions)
        if (side->revisions->len - run_index <= MOST_RUNS)
            g_ptr_array_add(lines, job_describe_run(run->job));
    return lines;
}

static void add_line(GPtrArray *lines, GString *line)
{
    if (line->len)
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    else
        g_string_free(line, TRUE);
}

/* A negative `weight` is left out. */
static void list_pods(GString *line, const char *name, int ready, int weight)
{
    text_list(line, ", ", "%s (%d pod%s", name, ready, text_plural(ready));
    if (weight >= 0)
        g_string_append_printf(line, ", %d%% of traffic", weight);
    g_string_append_c(line, ')');
}

static GString *who_serves(const Workload *workload)
{
    const Side *side = workload->serving, *canary = workload->edited;
    int weight =
        workload->canary && workload->canary->weight > 0 ? MIN(workload->canary->weight, 100) : -1;
    GString *line = g_string_new(NULL);
    if (weight > 0 && canary != side && canary->counts.ready >= 0 && side->counts.ready >= 0) {
        list_pods(line, canary->role, canary->counts.ready, weight);
        list_pods(line, side->role, side->counts.ready, 100 - weight);
        return g_string_prepend(line, "Serving: ");
    }
    EACH_REVERSED (const RevisionPods, revision, side->revisions) {
        g_autofree char *name = revision_pods_name(revision);
        bool is_canary = revision == canary->current && weight > 0 && workload->canary->running;
        if (revision->ready > 0)
            list_pods(line, name, revision->ready, is_canary ? weight : -1);
    }
    if (line->len)
        return g_string_prepend(line, "Serving: ");
    if (!side->counts.ready)
        g_string_assign(line, side->counts.desired    ? "Nothing is serving"
                              : side->kind->pods_only ? "No pod runs"
                              : side->kind->stays_on_drain
                                  ? "No node matches its selector, affinity and tolerations"
                                  : "Scaled to zero");
    return line;
}

static GString *why_not_available(const Side *side)
{
    GString *line = g_string_new(NULL);
    int waiting = side->counts.ready - side->counts.available,
        hold = side->object->min_ready_seconds;
    if (waiting > 0 && hold)
        g_string_printf(line,
                        "%d ready but not available: pods must stay ready for %s (minReadySeconds)",
                        waiting, text_span(hold).text);
    else if (waiting > 0)
        g_string_printf(line, "%d ready but not yet counted as available", waiting);
    return line;
}

static GString *why_not_ready(const Side *side)
{
    int counts[POD_FINISHED + 1] = {0};
    EACH (const Pod, pod, side_new_pods(side))
        counts[pod->state] += pod_is_active(pod);
    GString *line = g_string_new(NULL);
    for (guint state = POD_READY + 1; state < G_N_ELEMENTS(counts); state++)
        if (counts[state])
            text_list(line, ", ", "%s (%d pod%s)", pod_state_name(state), counts[state],
                      text_plural(counts[state]));
    if (line->len && side->kind->pods_only) {
        g_string_prepend(line, "Not ready: ");
    } else if (line->len) {
        g_autofree char *opening =
            g_strdup_printf("Revision %d%s%s: ", side->current->object->number,
                            side->role ? " of the " : "", side->role ? side->role : "");
        g_string_prepend(line, opening);
    }
    return line;
}

GPtrArray *view_serving(const Workload *workload)
{
    if (workload->kind->runs_jobs)
        return view_runs(workload);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    add_line(lines, who_serves(workload));
    add_line(lines, why_not_available(workload->serving));
    EACH (const Side, side, workload->sides)
        add_line(lines, why_not_ready(side));
    if (workload->recovering_pods)
        g_ptr_array_add(lines, g_strdup_printf("%d ready after repeated crashes: too soon to tell "
                                               "whether those are over",
                                               workload->recovering_pods));
    char *logs = logs_sentence(workload);
    if (logs)
        g_ptr_array_add(lines, logs);
    EACH (const ServiceBackends, backends, workload->services)
        if (backends->ready >= 0)
            g_ptr_array_add(lines, g_strdup_printf("Service %s: %d ready pod%s",
                                                   backends->service->meta.name, backends->ready,
                                                   text_plural(backends->ready)));
    return lines;
}

static void take_warnings(GPtrArray *warnings, const GPtrArray *events, Time since)
{
    EACH (Event, event, events) {
        bool wanted = event->warning && event->last >= since;
        EACH (const Event, kept, warnings) {
            if (wanted && g_str_equal(kept->reason, event->reason)) {
                wanted = false;
                if (event->first < kept->first)
                    warnings->pdata[kept_index] = event;
            }
        }
        if (wanted)
            g_ptr_array_add(warnings, event);
    }
}

static void take_owner_warnings(GPtrArray *warnings, const Workload *workload, const Object *owner,
                                Time since)
{
    g_autofree char *key = disruption_key_of_owner(owner->name);
    take_warnings(warnings, workload_lookup(workload, INDEX_EVENTS, NULL, owner->uid), since);
    take_warnings(warnings, workload_lookup(workload, INDEX_POD_FAULTS, workload->namespace, key),
                  since);
}

GPtrArray *view_past_warnings(const Workload *workload, Time since)
{
    GPtrArray *warnings = g_ptr_array_new();
    EACH (const Side, side, workload->sides) {
        take_owner_warnings(warnings, workload, &side->object->meta, since);
        EACH (const RevisionPods, revision, side->revisions) {
            take_owner_warnings(warnings, workload, &revision->object->meta, since);
            EACH (const Pod, pod, revision->pods)
                take_warnings(warnings,
                              workload_lookup(workload, INDEX_EVENTS, NULL, pod->meta.uid), since);
        }
    }
    g_ptr_array_sort(warnings, event_compare);
    return warnings;
}

char *view_history_extent(const Workload *workload, Time now)
{
    const History *history = workload->edited->object->history;
    const RevisionRecord *oldest = each_at(history->records, 0);
    if (oldest && oldest->number == 1 && oldest->author.certainty == CERTAINTY_SEEN)
        return g_strdup("Watched since it was created");
    GString *line = g_string_new(NULL);
    if (now - history->since >= MINUTE)
        g_string_printf(line, "Watched for %s; the rest is rebuilt from the cluster's records",
                        text_span(now - history->since).text);
    else
        g_string_assign(line, "The past is rebuilt from the cluster's records");
    if (!workload_knows(workload, workload->edited->kind->revisions))
        g_string_append_printf(line, " without %s", workload->edited->kind->revisions->plural);
    else if (oldest && oldest->number > 1)
        g_string_append_printf(line, " back to revision %d", oldest->number);
    g_string_append(line, ": deleted pods, old Events and some authors are gone");
    return g_string_free(line, FALSE);
}

char *view_pod_reason(const Workload *workload, const Pod *pod)
{
    const Event *event = NULL;
    if (pod->state == POD_NOT_READY || pod->state == POD_STARTING)
        event =
            event_latest(workload_lookup(workload, INDEX_EVENTS, NULL, pod->meta.uid),
                         pod->state == POD_NOT_READY ? EVENT_PROBE_FAILED : EVENT_VOLUME_FAILED);
    const char *reason = event                     ? event->message
                         : pod->state == POD_READY ? NULL
                                                   : pod->trouble->message;
    return reason ? digest_aliases_show(workload->aliases, reason, NULL) : NULL;
}
