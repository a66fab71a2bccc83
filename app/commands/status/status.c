/* `rollscope status` */
#include "app/commands/commands.h"
#include "app/commands/source_notes.h"
#include "app/common/namespaces.h"
#include "app/common/output.h"
#include "app/common/workload_name.h"
#include "model/views/cells.h"
#include "model/views/serving.h"

#include "app/commands/answers.h"
#include "app/commands/status/group.h"
#include "app/session/session_groups.h"
#include "app/session/session_set.h"
#include "model/objects/job.h"
#include "model/types/commit.h"
#include "model/views/change_list.h"
#include "model/workload/app_version.h"
#include <stdio.h>

enum { JSON_VERSION = 1, LONGEST_CHANGE = 40 };

/* What one context answers. */
typedef struct {
    Session *session;
    NamedGroup group;
    GPtrArray *workloads;
    GPtrArray *incidents;
} Part;

typedef struct {
    const Session *session;
    const Workload *workload;
    const int *twins_rank; /* The lowest rank of this workload in any context. */
} Row;

static int row_compare(gconstpointer one, gconstpointer other)
{
    const Row *a = one, *b = other;
    int order = *a->twins_rank - *b->twins_rank;
    if (!order)
        order = g_strcmp0(a->workload->namespace, b->workload->namespace);
    return order ? order : g_strcmp0(a->workload->name, b->workload->name);
}

/* Of several contexts, the rows of one workload stand together, in the contexts' order. */
static GArray *list_rows(const GPtrArray *parts)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));
    g_autoptr(GHashTable) ranks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    EACH (const Part, part, parts) {
        EACH (const Workload, workload, part->workloads) {
            g_autofree char *key = g_strconcat(workload->namespace, "/", workload->name, NULL);
            int own = workload_rank(workload), *rank = g_hash_table_lookup(ranks, key);
            if (!rank) {
                rank = g_memdup2(&own, sizeof own);
                g_hash_table_insert(ranks, g_steal_pointer(&key), rank);
            }
            *rank = MIN(*rank, own);
            g_array_append_vals(rows, &(Row){part->session, workload, rank}, 1);
        }
    }
    if (parts->len > 1)
        g_array_sort(rows, row_compare);
    return rows;
}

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

static json_object *sources_json(const GPtrArray *sessions)
{
    json_object *sources = json_object_new_array();
    EACH (const Session, session, sessions) {
        EACH (const Source, source, model_sources(session_model(session))) {
            json_object *object = json_object_new_object();
            output_add_text(object, "resource", source->resource->plural);
            output_add_text(object, "namespace", source->scope);
            output_add_text(object, "state", source_state_name(source->state));
            output_add_context(object, session_context(session));
            json_object_array_add(sources, object);
        }
    }
    return sources;
}

static void print_json(const GPtrArray *sessions, const GPtrArray *parts)
{
    json_object *workloads = json_object_new_array();
    g_autoptr(GArray) rows = list_rows(parts);
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        json_object_array_add(workloads, workload_json(row->session, row->workload));
    }

    json_object *standing = json_object_new_array();
    g_autoptr(json_object) groups = json_object_new_array();
    EACH (const Part, part, parts) {
        const char *context = session_context(part->session);
        EACH (const Incident, incident, part->incidents)
            json_object_array_add(standing, output_incident_json(incident, context));
        if (!part->group.type)
            continue;
        json_object *group = status_group_json(&part->group, part->workloads);
        output_add_context(group, context);
        json_object_array_add(groups, group);
    }

    g_autoptr(json_object) root = json_object_new_object();
    output_add_count(root, "version", JSON_VERSION);
    json_object_object_add(root, "workloads", workloads);
    json_object_object_add(root, "incidents", standing);
    if (json_object_array_length(groups) && sessions->len > 1)
        json_object_object_add(root, "groups", json_object_get(groups));
    else if (json_object_array_length(groups))
        json_object_object_add(root, "group",
                               json_object_get(json_object_array_get_idx(groups, 0)));
    json_object_object_add(root, "sources", sources_json(sessions));
    output_json(root, false);
}

static const char *const headings[] = {
    "NAMESPACE",   "NAME",    "STATE", "READY",  "AVAIL",   "NEW",     "WANT",    "REV",
    "LAST CHANGE", "FINDING", "IMAGE", "COMMIT", "RELEASE", "CONTEXT", "VERSION", NULL,
};

enum { COLUMNS = G_N_ELEMENTS(headings) - 1 };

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
        cell_version(workload),
    };
    return g_memdup2(cells, sizeof cells);
}

static bool spans_namespaces(const GPtrArray *parts)
{
    const char *const *first = session_namespaces(((Part *)parts->pdata[0])->session);
    EACH (const Part, part, parts) {
        const char *const *scope = session_namespaces(part->session);
        if (!scope || scope[1] || !g_strv_equal(scope, first))
            return true;
    }
    return false;
}

/* Returns the indexes in `headings` of the columns to print, from left to right. */
static GArray *choose_columns(const GPtrArray *parts, bool wide)
{
    bool several = session_label(((Part *)parts->pdata[0])->session) != NULL;
    g_autofree char *wanted = g_strconcat(
        several ? "CONTEXT," : "", spans_namespaces(parts) ? "NAMESPACE," : "",
        "NAME,STATE,READY,AVAIL,NEW,WANT,REV,", several ? "VERSION," : "", "LAST CHANGE,FINDING",
        wide ? ",IMAGE,COMMIT,RELEASE" : "", wide && !several ? ",CONTEXT" : "", NULL);
    g_auto(GStrv) names = g_strsplit(wanted, ",", -1);
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(int));
    for (char **name = names; *name; name++)
        for (int i = 0; i < COLUMNS; i++)
            if (g_str_equal(*name, headings[i]))
                g_array_append_val(columns, i);
    return columns;
}

static void print_table(const GPtrArray *parts, bool wide)
{
    g_autoptr(GArray) rows = list_rows(parts);
    if (!rows->len)
        return;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_ptr_array_add(lines, g_strdupv((char **)headings));
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        g_ptr_array_add(lines, row_cells(row->session, row->workload));
    }

    int widths[COLUMNS] = {0};
    EACH (char *, cells, lines)
        for (int i = 0; i < COLUMNS; i++)
            widths[i] = MAX(widths[i], g_utf8_strlen(cells[i], -1));

    g_autoptr(GArray) columns = choose_columns(parts, wide);
    EACH (char *, cells, lines) {
        for (guint place = 0; place + 1 < columns->len; place++) {
            int i = g_array_index(columns, int, place);
            printf("%s%*s", cells[i], (int)(widths[i] + 2 - g_utf8_strlen(cells[i], -1)), "");
        }
        puts(cells[g_array_index(columns, int, columns->len - 1)]);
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

/* Prints what follows the table for one context. */
static void print_part(const Invocation *invocation, const Part *part)
{
    const Options *options = &invocation->options;
    const char *name = invocation->arguments[0], *label = session_label(part->session);
    g_autofree char *where = session_describe_scope(part->session);
    if (label && name)
        printf("\nIn %s:\n", label);
    if (part->group.type)
        status_group_print(&part->group, part->workloads, session_now(part->session));
    else if (part->workloads->len && name)
        print_detail(part->workloads->pdata[0]);
    else if (!part->workloads->len && options->since)
        printf("No workload%s in %s changed in the last %s.\n",
               name || options->selector ? " asked for" : "", where,
               text_span(options->since).text);
    else if (!part->workloads->len)
        printf("No workloads%s in %s.\n", options->selector ? " match -l" : "", where);

    g_autoptr(GPtrArray) notes = sources_notes(part->session, invocation->settings);
    EACH (const char, note, notes)
        printf("%s%s\n", note_index ? "" : "\n", note);
}

static void print_text(const Invocation *invocation, const GPtrArray *parts)
{
    EACH (const Part, part, parts) {
        const char *label = session_label(part->session);
        EACH (const Incident, incident, part->incidents) {
            g_autofree char *text = output_incident_text(incident, session_now(part->session));
            printf("%s%s%s\n\n", label ? label : "", label ? ": " : "", text);
        }
    }
    if (!name_group(invocation->arguments[0]))
        print_table(parts, invocation->options.output == OUTPUT_WIDE);
    EACH (const Part, part, parts)
        print_part(invocation, part);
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

static void part_free(gpointer data)
{
    Part *part = data;
    g_ptr_array_unref(part->workloads);
    g_ptr_array_unref(part->incidents);
    g_free(part);
}

static Part *part_new(const Invocation *invocation, Session *session, GError **error)
{
    const char *name = invocation->arguments[0];
    Part part = {session};
    if (!session_load(session, error))
        return NULL;
    part.workloads = choose(session, name, &part.group, error);
    if (!part.workloads)
        return NULL;

    if (invocation->options.output == OUTPUT_JSON || name)
        session_load_crash_logs(session, part.workloads);
    part.incidents = session_incidents(session);
    EACH_REVERSED (Incident, incident, name ? part.incidents : NULL)
        if (part.group.type ? !status_group_causes(&part.group, incident)
                            : !incident_finding(incident, part.workloads->pdata[0]))
            g_ptr_array_remove(part.incidents, incident);
    if (invocation->options.since)
        keep_changed(part.workloads, session_since(session));
    return g_memdup2(&part, sizeof part);
}

static bool check_complete(const Invocation *invocation, const Part *part, GError **error)
{
    bool check = invocation->options.check, all = !invocation->arguments[0];
    /* With a list missing, both an all-clear and a table of all workloads could be wrong. */
    if ((check || all) && sources_failed(part->session, !check))
        return error_set(error, APP_ERROR_CONFIG,
                         "the server did not give every list, so this is incomplete; try again");
    return !check || check_evidence(part->session, part->workloads, all, error);
}

ExitCode status_run(const Invocation *invocation)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) sessions = invocation_open_sessions(invocation, SESSION_ONCE, &error);
    if (!sessions)
        return error_report(error);

    session_set_wait(sessions);
    Answers answers = {0};
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(part_free);
    EACH (Session, session, sessions) {
        Part *part = part_new(invocation, session, &error);
        if (part)
            g_ptr_array_add(parts, part);
        else
            answers_fail(&answers, session, g_steal_pointer(&error));
    }
    answers.given = parts->len;
    if (parts->len && invocation->options.output == OUTPUT_JSON)
        print_json(sessions, parts);
    else if (parts->len)
        print_text(invocation, parts);

    bool troubled = false;
    EACH (const Part, part, parts) {
        if (invocation->options.check && (part->incidents->len || any_trouble(part->workloads)))
            troubled = true;
        else if (!check_complete(invocation, part, &error))
            answers_fail(&answers, part->session, g_steal_pointer(&error));
    }
    ExitCode code = answers_finish(&answers);
    return code == EXIT_DONE && troubled ? EXIT_FAILED : code;
}
