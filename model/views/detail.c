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
    EACH_REVERSED (const Cohort, cohort, side->cohorts)
        if (cohort->ready > 0)
            text_list(line, ", ", "revision %d (%d pod%s)", cohort->revision->number, cohort->ready,
                      text_plural(cohort->ready));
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
        hold = side->controller->min_ready_seconds;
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
            g_strdup_printf("Revision %d%s%s: ", side->current->revision->number,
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
    EACH (const Endpoint, endpoint, workload->endpoints)
        if (endpoint->ready >= 0)
            g_ptr_array_add(lines, g_strdup_printf("Service %s: %d ready pod%s",
                                                   endpoint->service->object.name, endpoint->ready,
                                                   text_plural(endpoint->ready)));
    return lines;
}

char *detail_horizon(const Workload *workload, Time now)
{
    const History *history = workload->edited->controller->history;
    const Rollout *oldest = each_at(history->rollouts, 0);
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

const char *fate_name(Fate fate)
{
    static const char *const names[] = {[FATE_UNKNOWN] = "unknown",
                                        [FATE_ROLLING] = "rolling",
                                        [FATE_COMPLETED] = "completed",
                                        [FATE_INCOMPLETE] = "incomplete",
                                        [FATE_BACKED_OUT] = "backed out"};
    return names[fate];
}

/* Old pods go only as new ones become available, so those that stayed show that it never was. */
static bool was_outlived(const Side *side, const Rollout *rollout, const Rollout *next)
{
    EACH (const Cohort, cohort, side->cohorts) {
        const Revision *revision = cohort->revision;
        if (template_equal(revision->template, rollout->template))
            continue;
        EACH (const Pod, pod, cohort->pods)
            if (pod_is_active(pod) && pod->object.created < rollout->time &&
                !rollout->time_estimated)
                return true;
        if (revision->number < rollout->number &&
            (cohort->total > 0 ||
             (!next->time_estimated && revision->desired >= 0 && revision->written > next->time)))
            return true;
    }
    return false;
}

/* Whether a later change went back to a template from before it. To try a failed one again is no
 * retreat. */
static bool was_backed_out(const Side *side, const Rollout *rollout, const Actors *actors)
{
    const History *history = side->controller->history;
    EACH (const Rollout, later, history->rollouts) {
        if (later->number <= rollout->number ||
            template_equal_but_stamps(later->template, rollout->template, actors))
            continue;
        /* Going back to what this one had itself replaced only redoes what it had undone. */
        bool back = false;
        EACH (const Rollout, earlier, history->rollouts) {
            if (earlier->number >= rollout->number ||
                template_equal_but_stamps(earlier->template, rollout->template, actors))
                break;
            const Rollout *next = each_at(history->rollouts, earlier_index + 1);
            back |= template_equal_but_stamps(earlier->template, later->template, actors) &&
                    (earlier->completed || !(earlier->failed || was_outlived(side, earlier, next)));
        }
        if (back)
            return true;
    }
    return false;
}

/* The template has moved on, no revision has come of that yet, and this one still has every pod. */
static bool serves_alone(const Side *side, const Rollout *rollout)
{
    const Cohort *own = side_cohort(side, rollout->number);
    return own && own != side->current && own->ready > 0 && own->ready >= side->counts.total;
}

static Fate fate_shown(const Workload *workload, const Side *side, const Rollout *rollout)
{
    const History *history = side->controller->history;
    const Rollout *next = NULL;
    EACH_REVERSED (const Rollout, later, history->rollouts)
        next = later->number > rollout->number ? later : next;
    if (!next && serves_alone(side, rollout))
        return FATE_COMPLETED;
    if (!next)
        return rollout->failed        ? FATE_INCOMPLETE
               : rollout->completed   ? FATE_COMPLETED
               : side->counts.desired ? FATE_ROLLING
                                      : FATE_UNKNOWN;
    if (was_backed_out(side, rollout, store_options(workload->store)->actors))
        return FATE_BACKED_OUT;
    if (rollout->completed && !rollout->failed)
        return FATE_COMPLETED;
    const Cohort *own = side_cohort(side, rollout->number);
    bool holds_own_pods = own && own->revision->number == rollout->number && own->total > 0;
    if (rollout->failed || was_outlived(side, rollout, next) || (holds_own_pods && !own->ready))
        return FATE_INCOMPLETE;
    return holds_own_pods ? FATE_COMPLETED : FATE_UNKNOWN;
}

Fate detail_fate(const Workload *workload, const Side *side, const Rollout *rollout)
{
    Fate fate = fate_shown(workload, side, rollout);
    return workload->kind->judge && side == workload->edited
               ? workload->kind->judge(workload, rollout, fate)
               : fate;
}

static char *shown(const Workload *workload, const char *value, const Mask *reveal)
{
    return value ? labels_show(workload->labels, value, reveal) : NULL;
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
