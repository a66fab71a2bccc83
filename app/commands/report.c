/* `rollscope report` */
#include "app/commands/commands.h"
#include "app/commands/source_notes.h"
#include "app/common/markdown.h"
#include "app/common/output.h"
#include "app/common/workload_name.h"
#include "app/session/timeline_stream.h"

#include "model/history/revision_result.h"
#include "model/views/diff.h"
#include "model/views/serving.h"
#include <stdio.h>

/* These limits keep the report small enough for a ticket. */
enum { MOST_LINES = 300, MOST_FINDINGS = 30, MOST_REVISIONS = 10, LONGEST_VALUE = 300 };

/* One occurrence of a finding. It is copied, because the model drops findings that have cleared. */
typedef struct {
    FindingCode code;
    Time since;
    Time ended; /* Or 0. */
    char *heading;
    char *summary;
    char *body;
} Occurrence;

typedef struct {
    Time time;
    char *text;
} Line;

typedef struct {
    Session *session;
    const Settings *settings;
    bool with_logs;
    char *uid;
    char *title;
    guint64 version;
    GPtrArray *occurrences;
    bool dropped_occurrences;
    GString *changes; /* Built early, as the workload may be deleted later. */
    int described;    /* The newest revision in `changes`. */
    WorkloadState described_state;
    GQueue lines;      /* Line: the newest of all entries. */
    GQueue main_lines; /* Line: the newest entries that are not about single pods. */
    guint entries;
    Time deleted; /* The time of the last entry while the workload existed. */
    GString *out;
} Report;

G_GNUC_PRINTF(3, 4)
static void add_prose(GString *out, const char *lead, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append(out, lead);
    markdown_append(out, text);
    g_string_append_c(out, '\n');
}

static char *when(const Report *report, Time time)
{
    return settings_format_time(report->settings, time, OUTPUT_TIME);
}

static void occurrence_clear(Occurrence *occurrence)
{
    g_free(occurrence->heading);
    g_free(occurrence->summary);
    g_free(occurrence->body);
}

static void occurrence_free(gpointer data)
{
    occurrence_clear(data);
    g_free(data);
}

static void describe_occurrence(Occurrence *occurrence, const Finding *finding, bool with_log)
{
    GString *body = g_string_new(NULL);
    /* An indented block, unlike a fenced one, cannot be ended by its own text. */
    for (char **line = with_log ? finding->log : NULL; line && *line; line++)
        g_string_append_printf(body, "%s    %s\n",
                               line == finding->log ? "\nFrom the container's log:\n\n" : "",
                               *line);
    EACH (const char, line, finding->evidence)
        add_prose(body, line_index ? "- " : "\n- ", "%s", line);
    if (finding->advice)
        add_prose(body, "\nWhat to do: ", "%s", finding->advice);

    occurrence_clear(occurrence);
    occurrence->body = g_string_free(body, FALSE);
    occurrence->summary = g_strdup(finding->summary);
    occurrence->heading =
        g_strdup_printf("%s (%s, %s)", finding_type(finding->code)->code,
                        severity_name(finding->severity), certainty_name(finding->certainty));
}

static Occurrence *occurrence_of(Report *report, const Finding *finding)
{
    EACH_REVERSED (Occurrence, occurrence, report->occurrences)
        if (occurrence->code == finding->code &&
            (!occurrence->ended || occurrence->since == finding->since))
            return occurrence;

    if (report->occurrences->len == MOST_FINDINGS) {
        g_ptr_array_remove_index(report->occurrences, 0);
        report->dropped_occurrences = true;
    }
    Occurrence *occurrence = g_new(Occurrence, 1);
    *occurrence = (Occurrence){finding->code, finding->since};
    g_ptr_array_add(report->occurrences, occurrence);
    return occurrence;
}

static void add_diff_side(GString *out, char sign, const char *path, const char *value)
{
    g_autofree char *brief = value ? text_shorten(value, LONGEST_VALUE) : NULL;
    if (brief)
        g_string_append_printf(out, "%c %s: %s\n", sign, path, brief);
}

static void add_change(Report *report, const Workload *workload, const RevisionRecord *record)
{
    g_autofree char *time = when(report, record->time);
    g_string_append_printf(report->changes, "\n### %s %d\n",
                           workload->kind->runs_jobs ? "Run" : "Revision", record->number);
    add_prose(report->changes, "\n", "By %s (%s), %s %s. Outcome: %s.", record->author.actor,
              certainty_name(record->author.certainty), record->time_estimated ? "about" : "at",
              time, revision_result_name(revision_result(workload, workload->edited, record)));

    g_autoptr(GPtrArray) diff = view_diff(workload, record->previous, record->template, NULL);
    g_string_append(report->changes, "\n```diff\n");
    EACH (const DiffLine, line, diff) {
        add_diff_side(report->changes, '-', line->path, line->before);
        add_diff_side(report->changes, '+', line->path, line->after);
    }
    g_string_append(report->changes, "```\n");
}

static void describe_changes(Report *report, const Workload *workload)
{
    const GPtrArray *records = workload->edited->object->history->records;
    const char *section = "\n## Changes\n";
    g_string_truncate(report->changes, 0);
    EACH (const RevisionRecord, record, records) {
        if (!record->previous || !record->template ||
            (workload->kind->runs_jobs && template_equal(record->previous, record->template)) ||
            records->len - record_index > MOST_REVISIONS ||
            record->time < session_since(report->session))
            continue;
        g_string_append(report->changes, section);
        add_change(report, workload, record);
        section = "";
    }
}

static void keep_changes(Report *report, const Workload *workload)
{
    const RevisionRecord *newest = each_last(workload->edited->object->history->records);
    if (!newest ||
        (newest->number == report->described && workload->state == report->described_state))
        return;
    report->described = newest->number;
    report->described_state = workload->state;
    describe_changes(report, workload);
}

static const Workload *reported_workload(const Report *report)
{
    return report->uid ? model_workload(session_model(report->session), report->uid) : NULL;
}

static void keep_findings(Report *report, const Workload *workload)
{
    g_autoptr(GPtrArray) active = g_ptr_array_new();
    EACH (const Finding, finding, workload ? workload->findings : NULL) {
        if (finding->code == FINDING_WAITING_MIN_READY)
            continue;
        Occurrence *occurrence = occurrence_of(report, finding);
        describe_occurrence(occurrence, finding, report->with_logs);
        if (!finding->aged) {
            occurrence->ended = 0;
            g_ptr_array_add(active, occurrence);
        }
    }
    EACH (Occurrence, occurrence, report->occurrences)
        if (!occurrence->ended && !g_ptr_array_find(active, occurrence, NULL))
            occurrence->ended = session_now(report->session);
}

static void on_changed(void *data)
{
    Report *report = data;
    const Workload *workload = reported_workload(report);
    if (workload && workload->version == report->version)
        return;
    report->version = workload ? workload->version : 0;
    keep_findings(report, workload);
    if (workload)
        keep_changes(report, workload);
}

static void set_workload(Report *report, const Workload *workload)
{
    if (!workload || !g_strcmp0(report->uid, workload->uid))
        return;
    g_autofree char *name = name_of(workload);
    g_free(report->uid);
    g_free(report->title);
    report->uid = g_strdup(workload->uid);
    report->title = g_strconcat(name, " in ", workload->namespace, NULL);
    report->version = report->described = 0;
}

static void line_free(gpointer data)
{
    Line *line = data;
    g_free(line->text);
    g_free(line);
}

/* Inserts a line in order of time, because the entries for a gap arrive after the gap and
 * unordered. */
static void keep_line(GQueue *lines, Time time, const char *text)
{
    GList *before = lines->tail;
    while (before && ((const Line *)before->data)->time > time)
        before = before->prev;
    Line *line = g_new(Line, 1);
    *line = (Line){time, g_strdup(text)};
    g_queue_insert_after(lines, before, line);
    if (lines->length > MOST_LINES)
        line_free(g_queue_pop_head(lines));
}

static void keep_entry(const Entry *entry, const Workload *workload, void *data)
{
    Report *report = data;
    set_workload(report, workload);
    g_autofree char *line = output_entry_text(report->settings, entry, false);
    report->entries++;
    if (workload && !workload->deleted)
        report->deleted = entry->time;
    keep_line(&report->lines, entry->time, line);
    if (entry->type != ENTRY_POD)
        keep_line(&report->main_lines, entry->time, line);
}

static void add_state(Report *report, const Workload *workload)
{
    Time now = session_now(report->session);
    g_autofree char *time = settings_format_time(report->settings, now, OUTPUT_TIME " %Z");
    g_autofree char *context = text_clean(session_context(report->session), -1);
    bool exists = workload && !workload->deleted;
    add_prose(report->out, "# Incident report: ", "%s", report->title);
    add_prose(report->out, "\n", "At %s%s%s, it %s%s.", time, *context ? ", in context " : "",
              context, exists ? "was " : "had been deleted",
              exists ? workload_state_name(workload->state) : "");

    g_autoptr(GPtrArray) sentences = workload ? view_serving(workload) : NULL;
    EACH (const char, sentence, sentences)
        add_prose(report->out, sentence_index ? "- " : "\n- ", "%s", sentence);
}

static bool is_recent(const Report *report, const Occurrence *occurrence)
{
    return !occurrence->ended || occurrence->ended >= session_since(report->session);
}

static int compare_beginnings(gconstpointer one, gconstpointer other)
{
    Time first = (*(Occurrence *const *)one)->since, second = (*(Occurrence *const *)other)->since;
    return (first > second) - (first < second);
}

static void add_summary(Report *report, const Workload *workload)
{
    g_autoptr(GPtrArray) in_order = g_ptr_array_new();
    g_ptr_array_extend(in_order, report->occurrences, NULL, NULL);
    g_ptr_array_sort(in_order, compare_beginnings);

    g_string_append(report->out, "\n## What happened\n\n");
    gsize empty = report->out->len;
    EACH (const Occurrence, occurrence, in_order) {
        g_autofree char *since = when(report, occurrence->since);
        if (is_recent(report, occurrence))
            add_prose(report->out, "- ", "%s: %s", since, occurrence->summary);
    }
    const Source *missing = workload ? workload_missing_evidence(workload) : NULL;
    if (!workload || workload->deleted) {
        g_autofree char *time = when(report, report->deleted);
        add_prose(report->out, "- ", "%s: The workload was deleted.", time);
    } else if (missing) {
        add_prose(report->out, "- ", "Its %s could not be read, so faults of its pods do not show.",
                  missing->resource->plural);
    } else if (report->out->len == empty) {
        bool well = workload->state > STATE_DEGRADED && !workload->stale_since;
        g_string_append(report->out, well ? "Nothing was found wrong.\n" : "No cause is known.\n");
    }

    const RevisionRecord *last = workload ? workload->last_change : NULL;
    if (last) {
        g_autofree char *time = when(report, last->time);
        add_prose(report->out, "\n", "The last %s %d, by %s (%s), at %s: %s.",
                  workload->kind->runs_jobs ? "run was number" : "change was revision",
                  last->number, last->author.actor, certainty_name(last->author.certainty), time,
                  last->summary);
    }
}

static void add_findings(Report *report)
{
    const char *section = "\n## Findings\n";
    EACH (const Occurrence, occurrence, report->occurrences) {
        if (!is_recent(report, occurrence))
            continue;
        g_autofree char *since = when(report, occurrence->since);
        g_autofree char *ended = when(report, occurrence->ended);
        g_string_append_printf(
            report->out, "%s\n### %s\n\nSince %s; %s%s.\n", section, occurrence->heading, since,
            occurrence->ended ? "over by " : "still stands", occurrence->ended ? ended : "");
        add_prose(report->out, "\nIn short: ", "%s", occurrence->summary);
        g_string_append(report->out, occurrence->body);
        section = "";
    }
}

/* No line of a fenced block here starts with the cluster's text, so none can end the block. */
static void add_timeline(Report *report)
{
    const GQueue *lines = report->entries > MOST_LINES ? &report->main_lines : &report->lines;
    g_string_append(report->out, "\n## Timeline\n\n```text\n");
    for (const GList *link = lines->head; link; link = link->next)
        g_string_append_printf(report->out, "%s\n", ((const Line *)link->data)->text);
    g_string_append(report->out, "```\n");
    if (lines->length < report->entries)
        g_string_append_printf(report->out,
                               "\n%u entries are left out: those about single pods, then the "
                               "oldest. `rollscope timeline` has them all.\n",
                               report->entries - lines->length);
}

static void add_limits(Report *report, const Workload *workload)
{
    g_autoptr(GPtrArray) notes = sources_notes(report->session, report->settings);
    EACH (const Entry, gap, model_gaps(session_model(report->session))) {
        g_autofree char *start = when(report, gap->time);
        if (!gap->until || gap->until >= session_since(report->session))
            g_ptr_array_add(notes, g_strdup_printf("Gap at %s: %s.", start, gap->summary));
    }
    if (report->dropped_occurrences)
        g_ptr_array_add(notes,
                        g_strdup_printf("Only the newest %d findings are given.", MOST_FINDINGS));
    if (workload)
        g_ptr_array_add(notes, view_history_extent(workload, session_now(report->session)));
    g_string_append(report->out, "\n## What this report cannot tell\n\n");
    EACH (const char, note, notes)
        add_prose(report->out, "- ", "%s", note);
    g_string_append(report->out, "- Values that could be secret, as of variables and arguments, "
                                 "are hidden, and digests are shown as labels such as `#1`.\n");
}

static void print_report(Report *report, OutputFormat format)
{
    const Workload *workload = reported_workload(report);
    add_state(report, workload);
    add_summary(report, workload);
    add_findings(report);
    add_timeline(report);
    if (workload)
        describe_changes(report, workload);
    g_string_append(report->out, report->changes->str);
    add_limits(report, workload);

    if (format == OUTPUT_TEXT) {
        fputs(report->out->str, stdout);
        return;
    }
    g_autoptr(json_object) object = json_object_new_object();
    output_add_count(object, "version", 1);
    output_add_text(object, "markdown", report->out->str);
    output_json(object, false);
}

static void load_crash_logs(const Report *report)
{
    g_autoptr(GPtrArray) workloads = g_ptr_array_new();
    if (report->with_logs && reported_workload(report))
        g_ptr_array_add(workloads, (Workload *)reported_workload(report));
    session_load_crash_logs(report->session, workloads);
}

ExitCode report_run(const Invocation *invocation)
{
    const char *name = invocation->arguments[0];
    g_autoptr(GError) error = NULL;
    g_autoptr(Session) session = invocation_open_session(invocation, SESSION_ONCE, &error);
    if (!session)
        return error_report(error);

    g_autoptr(GPtrArray) occurrences = g_ptr_array_new_with_free_func(occurrence_free);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) changes = g_string_new(NULL);
    Report report = {session,
                     invocation->settings,
                     invocation->options.crash_logs == CRASH_LOGS_KEEP,
                     .occurrences = occurrences,
                     .changes = changes,
                     .out = out};
    g_autoptr(TimelineStream) stream = timeline_stream_new(session, name, keep_entry, &report);
    session_add_listener(session, &(SessionListener){.changed = on_changed, .data = &report});
    /* With --since, there may have been no entry to identify the workload. */
    if (timeline_stream_load(stream, &error) && !report.uid)
        set_workload(&report, session_find(session, name, &error));
    if (!error) {
        load_crash_logs(&report);
        on_changed(&report);
        print_report(&report, invocation->options.output);
    }

    g_queue_clear_full(&report.lines, line_free);
    g_queue_clear_full(&report.main_lines, line_free);
    g_free(report.uid);
    g_free(report.title);
    return error ? error_report(error) : EXIT_DONE;
}
