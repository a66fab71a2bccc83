#include "model/views/detail.h"

static void say(GPtrArray *lines, GString *line)
{
    if (line->len)
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    else
        g_string_free(line, TRUE);
}

static GString *who_serves(const Side *side)
{
    GString *line = g_string_new(NULL);
    EACH_REVERSED (const RevisionPods, revision, side->revisions)
        if (revision->ready > 0)
            text_list(line, ", ", "revision %d (%d pod%s)", revision->object->number,
                      revision->ready, text_plural(revision->ready));
    if (line->len)
        return g_string_prepend(line, "Serving: ");
    if (!side->counts.ready)
        g_string_assign(line, side->counts.desired ? "Nothing is serving" : "Scaled to zero");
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
    if (line->len) {
        g_autofree char *opening =
            g_strdup_printf("Revision %d%s%s: ", side->current->object->number,
                            side->role ? " of the " : "", side->role ? side->role : "");
        g_string_prepend(line, opening);
    }
    return line;
}

GPtrArray *detail_serving(const Workload *workload)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    say(lines, who_serves(workload->serving));
    say(lines, why_not_available(workload->serving));
    EACH (const Side, side, workload->sides)
        say(lines, why_not_ready(side));
    EACH (const ServiceBackends, backends, workload->services)
        if (backends->ready >= 0)
            g_ptr_array_add(lines, g_strdup_printf("Service %s: %d ready pod%s",
                                                   backends->service->meta.name, backends->ready,
                                                   text_plural(backends->ready)));
    return lines;
}

char *detail_horizon(const Workload *workload, Time now)
{
    const History *history = workload->edited->object->history;
    const RevisionRecord *oldest = each_at(history->records, 0);
    if (oldest && oldest->number == 1 && oldest->author.certainty == CERTAINTY_SEEN)
        return g_strdup("Watched since it was created");
    GString *line = g_string_new(NULL);
    if (now - history->since >= MINUTE)
        g_string_printf(line, "Watched for %s; the rest is rebuilt",
                        text_span(now - history->since).text);
    else
        g_string_assign(line, "The past is rebuilt");
    if (!store_knows(workload->store, workload->edited->kind->revisions, workload->namespace))
        g_string_append_printf(line, " without %s", workload->edited->kind->revisions->plural);
    else if (oldest && oldest->number > 1)
        g_string_append_printf(line, " back to revision %d", oldest->number);
    g_string_append(line, ": counts, older Events and some authors are gone");
    return g_string_free(line, FALSE);
}

const char *revision_result_name(RevisionResult result)
{
    static const char *const names[] = {[RESULT_UNKNOWN] = "unknown",
                                        [RESULT_ROLLING] = "rolling",
                                        [RESULT_COMPLETED] = "completed",
                                        [RESULT_INCOMPLETE] = "incomplete",
                                        [RESULT_BACKED_OUT] = "backed out"};
    return names[result];
}

/* Old pods go only as new ones become available, so those that stayed show that it never was. */
static bool was_outlived(const Side *side, const RevisionRecord *record, const RevisionRecord *next)
{
    EACH (const RevisionPods, revision, side->revisions) {
        const Revision *object = revision->object;
        if (template_equal(object->template, record->template))
            continue;
        EACH (const Pod, pod, revision->pods)
            if (pod_is_active(pod) && pod->meta.created < record->time && !record->time_estimated)
                return true;
        if (object->number < record->number &&
            (revision->total > 0 ||
             (!next->time_estimated && object->desired >= 0 && object->written > next->time)))
            return true;
    }
    return false;
}

/* Whether a later change went back to a template from before it. To try a failed one again is no
 * retreat. */
static bool was_backed_out(const Side *side, const RevisionRecord *record, const Actors *actors)
{
    const History *history = side->object->history;
    EACH (const RevisionRecord, later, history->records) {
        if (later->number <= record->number ||
            template_equal_but_stamps(later->template, record->template, actors))
            continue;
        /* Going back to what this one had itself replaced only redoes what it had undone. */
        bool back = false;
        EACH (const RevisionRecord, earlier, history->records) {
            if (earlier->number >= record->number ||
                template_equal_but_stamps(earlier->template, record->template, actors))
                break;
            const RevisionRecord *next = each_at(history->records, earlier_index + 1);
            back |= template_equal_but_stamps(earlier->template, later->template, actors) &&
                    (earlier->completed || !(earlier->failed || was_outlived(side, earlier, next)));
        }
        if (back)
            return true;
    }
    return false;
}

/* The template has moved on, no revision has come of that yet, and this one still has every pod. */
static bool serves_alone(const Side *side, const RevisionRecord *record)
{
    const RevisionPods *own = side_revision(side, record->number);
    return own && own != side->current && own->ready > 0 && own->ready >= side->counts.total;
}

static RevisionResult result_shown(const Workload *workload, const Side *side,
                                   const RevisionRecord *record)
{
    const History *history = side->object->history;
    const RevisionRecord *next = NULL;
    EACH_REVERSED (const RevisionRecord, later, history->records)
        next = later->number > record->number ? later : next;
    if (!next && serves_alone(side, record))
        return RESULT_COMPLETED;
    if (!next)
        return record->failed         ? RESULT_INCOMPLETE
               : record->completed    ? RESULT_COMPLETED
               : side->counts.desired ? RESULT_ROLLING
                                      : RESULT_UNKNOWN;
    if (was_backed_out(side, record, store_options(workload->store)->actors))
        return RESULT_BACKED_OUT;
    if (record->completed && !record->failed)
        return RESULT_COMPLETED;
    const RevisionPods *own = side_revision(side, record->number);
    bool holds_own_pods = own && own->object->number == record->number && own->total > 0;
    if (record->failed || was_outlived(side, record, next) || (holds_own_pods && !own->ready))
        return RESULT_INCOMPLETE;
    return holds_own_pods ? RESULT_COMPLETED : RESULT_UNKNOWN;
}

RevisionResult revision_result(const Workload *workload, const Side *side,
                               const RevisionRecord *record)
{
    RevisionResult result = result_shown(workload, side, record);
    return workload->kind->correct_result && side == workload->edited
               ? workload->kind->correct_result(workload, record, result)
               : result;
}

static char *shown(const Workload *workload, const char *value, const Mask *reveal)
{
    return value ? digest_aliases_show(workload->aliases, value, reveal) : NULL;
}

void diff_line_free(gpointer data)
{
    DiffLine *line = data;
    g_free(line->path);
    g_free(line->before);
    g_free(line->after);
    g_free(line);
}

GPtrArray *detail_diff(const Workload *workload, const Template *before, const Template *after,
                       const Mask *reveal)
{
    g_autoptr(GPtrArray) changes = template_diff(before, after);
    GPtrArray *lines = g_ptr_array_new_with_free_func(diff_line_free);
    EACH (const Change, change, changes) {
        DiffLine *line = g_new(DiffLine, 1);
        line->path = g_strdup(change->path);
        line->before = shown(workload, change->before, reveal);
        line->after = shown(workload, change->after, reveal);
        line->stamp = actors_stamp(store_options(workload->store)->actors, change->path);
        g_ptr_array_add(lines, line);
    }
    return lines;
}
