/* `rollscope status` */
#include "app/commands/commands.h"
#include "app/commands/source_notes.h"
#include "app/common/namespaces.h"
#include "app/common/output.h"
#include "app/common/workload_name.h"
#include "model/views/cells.h"
#include "model/views/serving.h"

#include "app/commands/status_group.h"
#include "app/session/session_groups.h"
#include "model/objects/job.h"
#include "model/types/commit.h"
#include "model/views/change_list.h"
#include "model/workload/app_version.h"
#include <stdio.h>

enum { JSON_VERSION = 1, LONGEST_CHANGE = 40 };

static void add_time_or_null(json_object *object, const char *key, Time time)
{
    if (time)
        output_add_time(object, key, time);
    else
        output_add_text(object, key, NULL);
}

static json_object *metrics_json(const CanaryProgress *canary)
{
    json_object *metrics = json_object_new_array();
    EACH (const CanaryMetric, metric, canary->metrics) {
        json_object *object = json_object_new_object();
        output_add_text(object, "name", metric->name);
        output_add_text(object, "value", metric->value);
        output_add_text(object, "limit", metric->limit);
        output_add_text(object, "result", metric->result);
        json_object_array_add(metrics, object);
    }
    return metrics;
}

static json_object *canary_json(const CanaryProgress *canary)
{
    if (!canary)
        return NULL;
    json_object *object = json_object_new_object();
    output_add_text(object, "provider", canary->provider);
    output_add_text(object, "name", canary->name);
    output_add_text(object, "phase", canary->phase);
    output_add_count(object, "weight", canary->weight);
    output_add_count(object, "step", canary->step);
    output_add_count(object, "steps", canary->steps);
    output_add_count(object, "failedChecks", canary->failed_checks);
    output_add_count(object, "threshold", canary->threshold);
    output_add_text(object, "stable", canary->stable);
    output_add_text(object, "candidate", canary->candidate);
    json_object_object_add(object, "metrics", metrics_json(canary));
    output_add_text(object, "next", canary->next);
    add_time_or_null(object, "nextAt", canary->next_at);
    return object;
}

static json_object *job_json(const WorkloadObject *run)
{
    static const char *const phases[] = {[JOB_RUNNING] = "running",
                                         [JOB_SUSPENDED] = "suspended",
                                         [JOB_SUCCEEDED] = "succeeded",
                                         [JOB_FAILED] = "failed"};
    const Job *job = job_of(run);
    json_object *object = json_object_new_object();
    output_add_text(object, "name", run->meta.name);
    output_add_text(object, "phase", phases[job->phase]);
    output_add_text(object, "reason", job->reason);
    output_add_text(object, "hook", job->hook_events);
    output_add_time(object, "started", job->started);
    add_time_or_null(object, "finished", job->finished);
    return object;
}

static void add_runs(json_object *object, const Side *side)
{
    const CronJob *cronjob = cronjob_of(side->object);
    json_object *runs = json_object_new_array();
    EACH (const RevisionPods, run, side->revisions)
        json_object_array_add(runs, job_json(run->job));
    output_add_text(object, "schedule", cronjob ? cronjob->schedule : NULL);
    json_object_object_add(object, "runs", runs);
}

static json_object *change_json(const RevisionRecord *change)
{
    if (!change)
        return NULL;
    json_object *object = json_object_new_object();
    output_add_time(object, "time", change->time);
    output_add_text(object, "actor", change->author.actor);
    output_add_text(object, "certainty", certainty_name(change->author.certainty));
    output_add_text(object, "summary", change->summary);
    return object;
}

static json_object *workload_json(const Session *session, const Workload *workload)
{
    json_object *findings = json_object_new_array();
    EACH (const Finding, finding, workload->findings)
        if (!finding->aged)
            json_object_array_add(findings, output_finding_json(finding));

    const Counts *counts = &workload->serving->counts;
    json_object *object = json_object_new_object();
    output_add_text(object, "namespace", workload->namespace);
    output_add_text(object, "name", workload->name);
    output_add_text(object, "kind", workload->edited->kind->name);
    output_add_text(object, "state", workload_state_name(workload->state));
    output_add_count(object, "revision", workload->revision ? workload->revision : -1);
    output_add_count(object, "desired", counts->desired);
    output_add_count(object, "updated", counts->updated);
    output_add_count(object, "updatedReady", counts->updated_ready);
    output_add_count(object, "ready", counts->ready);
    output_add_count(object, "available", counts->available);
    json_object_object_add(object, "paused", json_object_new_boolean(workload->paused));
    json_object_object_add(object, "canary", canary_json(workload->canary));
    if (workload->kind->runs_jobs)
        add_runs(object, workload->edited);
    output_add_context(object, session_context(session));
    g_autofree char *commit = workload_commit(workload);
    output_add_text(object, "image", workload_image(workload));
    output_add_text(object, "commit", commit);
    output_add_text(object, "release", workload->release.name);
    json_object_object_add(object, "lastChange", change_json(workload->last_change));
    json_object_object_add(object, "findings", findings);
    return object;
}

static void print_json(const Session *session, const GPtrArray *workloads,
                       const GPtrArray *incidents, const NamedGroup *group)
{
    json_object *rows = json_object_new_array();
    EACH (const Workload, workload, workloads)
        json_object_array_add(rows, workload_json(session, workload));

    json_object *standing = json_object_new_array();
    EACH (const Incident, incident, incidents)
        json_object_array_add(standing, output_incident_json(incident, session_context(session)));

    json_object *sources = json_object_new_array();
    EACH (const Source, source, model_sources(session_model(session))) {
        json_object *object = json_object_new_object();
        output_add_text(object, "resource", source->resource->plural);
        output_add_text(object, "namespace", source->scope);
        output_add_text(object, "state", source_state_name(source->state));
        json_object_array_add(sources, object);
    }

    g_autoptr(json_object) root = json_object_new_object();
    output_add_count(root, "version", JSON_VERSION);
    json_object_object_add(root, "workloads", rows);
    json_object_object_add(root, "incidents", standing);
    if (group->type)
        json_object_object_add(root, "group", status_group_json(group, workloads));
    json_object_object_add(root, "sources", sources);
    output_json(root, false);
}

static const char *const headings[] = {
    "NAMESPACE",   "NAME",    "STATE", "READY",  "AVAIL",   "NEW",     "WANT", "REV",
    "LAST CHANGE", "FINDING", "IMAGE", "COMMIT", "RELEASE", "CONTEXT", NULL,
};

enum { COLUMNS = G_N_ELEMENTS(headings) - 1, WIDE_COLUMNS = 4 };

static char *state_cell(const Workload *workload)
{
    const CanaryProgress *canary = workload->canary;
    const char *state = workload_state_name(workload->state);
    if (!canary || !canary->running)
        return g_strdup(state);
    if (canary->weight > 0)
        return g_strdup_printf("%s (canary %d%%)", state, canary->weight);
    return g_strdup_printf("%s (canary)", state);
}

static char *change_cell(const RevisionRecord *change, Time now)
{
    if (!change)
        return g_strdup("?");
    g_autofree char *actor = cell_actor(change->author.actor, change->author.certainty);
    g_autofree char *text = g_strdup_printf(
        "%-4s %s%s%s", change->time ? text_span(MAX(now - change->time, 0)).text : "?", actor,
        change->brief && *change->brief ? ": " : "", change->brief ? change->brief : "");
    return text_shorten(text, LONGEST_CHANGE);
}

static char *finding_cell(const Finding *worst)
{
    if (!worst)
        return g_strdup("-");
    return g_strconcat(severity_name(worst->severity), ": ", finding_type(worst->code)->code, NULL);
}

static char **row_cells(const Session *session, const Workload *workload)
{
    Time now = session_now(session);
    g_autofree char *commit = workload_commit(workload);
    char *cells[COLUMNS + 1] = {
        g_strdup(workload->namespace),
        workload->edited->kind->is_default ? g_strdup(workload->name) : name_of(workload),
        state_cell(workload),
        cell_text(workload, COLUMN_READY),
        cell_text(workload, COLUMN_AVAILABLE),
        cell_text(workload, COLUMN_NEW),
        cell_text(workload, COLUMN_WANTED),
        cell_text(workload, COLUMN_REVISION),
        change_cell(workload->last_change, now),
        finding_cell(workload_worst(workload)),
        g_strdup(workload_image(workload) ? workload_image(workload) : "-"),
        g_strndup(commit ? commit : "-", COMMIT_SHORT),
        g_strdup(workload->release.name ? workload->release.name : "-"),
        text_clean(*session_context(session) ? session_context(session) : "-", -1),
    };
    return g_memdup2(cells, sizeof cells);
}

static void print_table(const Session *session, const GPtrArray *workloads, bool wide)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_ptr_array_add(rows, g_strdupv((char **)headings));
    EACH (const Workload, workload, workloads)
        g_ptr_array_add(rows, row_cells(session, workload));

    int widths[COLUMNS] = {0};
    EACH (char *, cells, rows)
        for (int i = 0; i < COLUMNS; i++)
            widths[i] = MAX(widths[i], g_utf8_strlen(cells[i], -1));

    const char *const *scope = session_namespaces(session);
    int first = scope && !scope[1] ? 1 : 0;
    int last = COLUMNS - 1 - (wide ? 0 : WIDE_COLUMNS);
    EACH (char *, cells, rows) {
        for (int i = first; i < last; i++)
            printf("%s%*s", cells[i], (int)(widths[i] + 2 - g_utf8_strlen(cells[i], -1)), "");
        puts(cells[last]);
    }
}

static void print_detail(const Workload *workload)
{
    g_autoptr(GPtrArray) sentences = view_serving(workload);
    putchar('\n');
    EACH (const char, sentence, sentences)
        puts(sentence);
    EACH (const Finding, finding, workload->findings) {
        g_autofree char *text = output_finding_text(finding);
        printf("\n%s\n", text);
    }
    if (each_at(workload->findings, 0))
        return;
    const Source *missing = workload_missing_evidence(workload);
    if (missing)
        printf("\nWhether anything is wrong is not known: its %s cannot be read.\n",
               missing->resource->plural);
    else if (workload->state == STATE_DOWN)
        puts("\nThe rollout has stopped the old pods, and the new ones show no fault so far.");
    else
        puts("\nNo findings.");
}

static void print_text(const Invocation *invocation, const Session *session,
                       const GPtrArray *workloads, const GPtrArray *incidents,
                       const NamedGroup *group)
{
    EACH (const Incident, incident, incidents) {
        g_autofree char *text = output_incident_text(incident, session_now(session));
        printf("%s\n\n", text);
    }
    g_autofree char *where = namespaces_describe(session_namespaces(session));
    if (group->type)
        status_group_print(group, workloads, session_now(session));
    else if (workloads->len)
        print_table(session, workloads, invocation->options.output == OUTPUT_WIDE);
    else if (invocation->options.since)
        printf("No workload%s in %s changed in the last %s.\n",
               invocation->arguments[0] || invocation->options.selector ? " asked for" : "", where,
               text_span(invocation->options.since).text);
    else
        printf("No workloads%s in %s.\n", invocation->options.selector ? " match -l" : "", where);
    if (invocation->arguments[0] && workloads->len && !group->type)
        print_detail(workloads->pdata[0]);

    g_autoptr(GPtrArray) notes = sources_notes(session, invocation->settings);
    EACH (const char, note, notes)
        printf("%s%s\n", note_index ? "" : "\n", note);
}

static bool any_trouble(const GPtrArray *workloads)
{
    EACH (const Workload, workload, workloads)
        if (workload_worst(workload) && workload_worst(workload)->severity >= SEVERITY_WARNING)
            return true;
    return false;
}

static bool check_evidence(const Session *session, const GPtrArray *workloads, bool all,
                           GError **error)
{
    EACH (const Workload, workload, workloads)
        if (!sources_check_evidence(workload, error))
            return false;
    return !all || sources_check_default_kind(session, error);
}

static GPtrArray *choose(const Session *session, const char *name, NamedGroup *group,
                         GError **error)
{
    if (name_group(name))
        return session_find_group(session, name, group, error)
                   ? session_group_workloads(session, group)
                   : NULL;
    if (!name)
        return session_workloads(session);
    Workload *workload = session_find(session, name, error);
    if (!workload)
        return NULL;
    GPtrArray *only = g_ptr_array_new();
    g_ptr_array_add(only, workload);
    return only;
}

static void keep_changed(GPtrArray *workloads, Time since)
{
    guint kept = 0;
    EACH (Workload, workload, workloads)
        if (view_last_changed(workload) >= since)
            workloads->pdata[kept++] = workload;
    g_ptr_array_set_size(workloads, (int)kept);
}

ExitCode status_run(const Invocation *invocation)
{
    const Options *options = &invocation->options;
    g_autoptr(GError) error = NULL;
    g_autoptr(Session) session = invocation_open_session(invocation, SESSION_ONCE, &error);
    if (!session || !session_load(session, &error))
        return error_report(error);
    NamedGroup group = {CAUSE_NONE};
    g_autoptr(GPtrArray) workloads = choose(session, invocation->arguments[0], &group, &error);
    if (!workloads)
        return error_report(error);

    if (options->output == OUTPUT_JSON || invocation->arguments[0])
        session_load_crash_logs(session, workloads);
    g_autoptr(GPtrArray) incidents = session_incidents(session);
    EACH_REVERSED (Incident, incident, invocation->arguments[0] ? incidents : NULL)
        if (group.type ? !status_group_causes(&group, incident)
                       : !incident_finding(incident, workloads->pdata[0]))
            g_ptr_array_remove(incidents, incident);

    if (options->since)
        keep_changed(workloads, session_since(session));
    if (options->output == OUTPUT_JSON)
        print_json(session, workloads, incidents, &group);
    else
        print_text(invocation, session, workloads, incidents, &group);

    if (options->check && (incidents->len || any_trouble(workloads)))
        return EXIT_FAILED;
    /* With a list missing, both an all-clear and a table of all workloads could be wrong. */
    if ((options->check || !invocation->arguments[0]) && sources_failed(session, !options->check)) {
        error_set(&error, APP_ERROR_CONFIG,
                  "the server did not give every list, so this is incomplete; try again");
        return error_report(error);
    }
    if (options->check && !check_evidence(session, workloads, !invocation->arguments[0], &error))
        return error_report(error);
    return EXIT_DONE;
}
