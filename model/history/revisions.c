#include "model/history/revisions.h"

#include "model/history/attribution.h"
#include "model/objects/event.h"
#include "model/types/change_text.h"

enum {
    MOST_REBUILT = 32,
    TRACES_AGREE_WITHIN = 2,
    MOST_EDITS_REBUILT = 24,
    WRITE_LAPSES_AFTER = 30, /* Seconds; for one that was undone before any revision came of it. */
};

/* One number that a revision has, or had before it was reused. */
typedef struct {
    int number;
    const Revision *revision;
    bool first; /* The one it was created with. */
} Numbering;

bool side_runs_away(const Side *side)
{
    return !side->current && !side->controller->paused &&
           side->cohorts->len >= COLLISIONS_OF_A_RUNAWAY &&
           side->controller->collisions >= COLLISIONS_OF_A_RUNAWAY;
}

static int by_number(gconstpointer one, gconstpointer other)
{
    return (*(Numbering *const *)one)->number - (*(Numbering *const *)other)->number;
}

static void add_numbering(GPtrArray *untold, const History *history, Numbering numbering)
{
    if (numbering.number > history->floor && !history_rollout(history, numbering.number))
        g_ptr_array_add(untold, g_memdup2(&numbering, sizeof numbering));
}

static GPtrArray *untold_numberings(const Side *side)
{
    const History *history = side->controller->history;
    GPtrArray *untold = g_ptr_array_new_with_free_func(g_free);
    EACH (const Cohort, cohort, side->cohorts) {
        const Revision *revision = cohort->revision;
        guint reuses = revision->earlier ? revision->earlier->len : 0;
        for (guint i = 0; i < reuses; i++)
            add_numbering(untold, history,
                          (Numbering){g_array_index(revision->earlier, int, i), revision, !i});
        add_numbering(untold, history, (Numbering){revision->number, revision, !reuses});
    }
    g_ptr_array_sort(untold, by_number);
    return untold;
}

/* The newest number that the controller's own watch has caught up with. */
static int acknowledged(const Side *side)
{
    if (side->controller->revision)
        return side->controller->revision;
    return side->current ? side->current->revision->number : 0;
}

/* How many of the waiting writes a revision accounts for. The last of them is its own. */
static guint writes_behind(const Side *side, const Numbering *numbering)
{
    const GPtrArray *writes = side->author->history->writes;
    const Rollout *newest = each_last(side->controller->history->rollouts);
    if (newest && newest->number > numbering->number)
        return 0;
    for (guint i = 0; i < writes->len; i++)
        if (template_equal(((Write *)writes->pdata[i])->template, numbering->revision->template))
            return i + 1;
    /* A webhook, or the server's defaults, can make a revision differ from what was written. */
    bool templates_differ = side->controller->current_hash || !side->current;
    return templates_differ && numbering->number == acknowledged(side) && !side->controller->paused
               ? writes->len
               : 0;
}

static Time scaled_up_from_zero(Workload *workload, const Side *side, const Revision *revision,
                                Time since)
{
    g_autofree char *prefix =
        g_strconcat("Scaled up replica set ", revision->object.name, " ", NULL);
    Time time = 0;
    EACH (const Event, event,
          store_read(workload->store, NULL, PLACE_EVENTS, NULL, side->controller->object.uid))
        if (g_str_has_prefix(event->message, prefix) && event->last >= since &&
            (!time || event->last < time))
            time = event->last;
    return time;
}

/* A reused revision keeps its creation time. The first trace of its return dates it instead. */
static void date_by_traces(Workload *workload, const Side *side, const Numbering *numbering,
                           Rollout *rollout)
{
    const Revision *revision = numbering->revision;
    const Rollout *previous = history_before(side->controller->history, rollout->number);
    Time earliest = MAX(previous ? previous->time : 0, revision->object.created);
    rollout->time = earliest;
    if (numbering->first && earliest == revision->object.created)
        return;
    rollout->time_estimated = true;
    if (numbering->number != revision->number)
        return;
    Time event = scaled_up_from_zero(workload, side, revision, earliest + 1);
    if (event && (event <= revision->written || revision->written < earliest)) {
        rollout->time = event;
        rollout->time_estimated = false;
    } else {
        rollout->time = MAX(earliest, revision->written);
    }
}

/* A ReplicaSet inherits the annotation, so it speaks of this revision only if it is new. */
static char *own_change_cause(const Side *side, const Numbering *numbering, const Rollout *previous)
{
    const char *cause = numbering->revision->change_cause;
    if (numbering->number != numbering->revision->number || !previous)
        return numbering->number == 1 && !numbering->revision->earlier ? g_strdup(cause) : NULL;
    EACH (const Cohort, cohort, side->cohorts)
        if (cohort->revision->number < numbering->number &&
            !g_strcmp0(cohort->revision->change_cause, cause))
            return NULL;
    return g_strdup(cause);
}

static void rebuild_edits(Workload *workload, History *history, const Rollout *rollout,
                          const Actors *actors)
{
    g_autoptr(GPtrArray) changes = template_diff(rollout->previous, rollout->template);
    EACH (const Change, change, changes) {
        if (changes->len > MOST_EDITS_REBUILT && !g_str_has_prefix(change->path, "annotations["))
            continue;
        const Actor *stamper = actors_stamp(actors, change->path);
        const Edit *last = history_edit_before(history, history->edits->len, change->path);
        Edit edit = {rollout->time, rollout->author, *change};
        if (change->before && stamper && !stamper->common)
            edit.displaced = stamper->id;
        else if (change->before && last && last->change.after == change->before)
            edit.displaced = last->author.actor;
        history_add_edit(history, &edit);
    }
    /* The rollout's own line leaves stamps out where it has more to say. */
    EACH_REVERSED (Change, change, changes)
        if (change->after || !actors_stamp(actors, change->path))
            g_ptr_array_remove(changes, change);
    g_autoptr(GString) removed = wording_annotations(changes, true, actors);
    if (!removed->len)
        return;
    g_autoptr(Entry) entry =
        entry_new(ENTRY_ANNOTATION, rollout->time, rollout->author, g_strdup(removed->str));
    workload_tell(workload, entry);
}

/* Each trace is at or after the true time. Where two of them agree, that is it. */
static void refine_estimate(Rollout *rollout, Time earliest, Time authored, Time next)
{
    if (authored && authored >= earliest) {
        rollout->time_estimated = ABS(rollout->time - authored) > TRACES_AGREE_WITHIN;
        rollout->time = rollout->time > earliest ? MIN(rollout->time, authored) : authored;
    }
    if (next && next >= earliest)
        rollout->time = MIN(rollout->time, next);
}

static void rebuild(Workload *workload, const Side *side, const GPtrArray *untold, guint index,
                    Rollout *rollout)
{
    History *history = side->controller->history;
    const Numbering *numbering = each_at(untold, index);
    g_autoptr(GPtrArray) later = g_ptr_array_new();
    Traces traces = {
        store_options(workload->store)->actors,   side->author, workload->releases, rollout,
        history_before(history, rollout->number), later};
    for (guint i = index + 1; i < untold->len; i++) {
        const Numbering *next = untold->pdata[i];
        g_ptr_array_add(later, next->revision->template);
        if (!traces.next && next->first)
            traces.next = next->revision->object.created;
    }
    date_by_traces(workload, side, numbering, rollout);
    rollout->change_cause = own_change_cause(side, numbering, traces.previous);

    Time written;
    rollout->author = attribute_revision(&traces, &written);
    if (rollout->time_estimated)
        refine_estimate(rollout, traces.previous ? traces.previous->time : 0, written, traces.next);
    if (rollout->previous)
        rebuild_edits(workload, history, rollout, traces.actors);
}

static Rollout *rollout_new(const History *history, int number, Template *template)
{
    const Rollout *previous = history_before(history, number);
    Rollout rollout = {.number = number,
                       .template = template_ref(template),
                       .previous = template_ref(previous ? previous->template : NULL)};
    EACH (const Rollout, earlier, history->rollouts)
        if (earlier->number < number && template_equal(earlier->template, template))
            rollout.returns_to = earlier->number;
    return g_memdup2(&rollout, sizeof rollout);
}

static void credit_write(History *history, guint writes, Rollout *rollout)
{
    Write *write = each_at(history->writes, writes - 1);
    rollout->time = write->time;
    rollout->author = write->author;
    rollout->change_cause = g_steal_pointer(&write->change_cause);
    g_ptr_array_remove_range(history->writes, 0, writes);
}

static void link_release(const Workload *workload, const History *history, Rollout *rollout)
{
    if (rollout->release || !workload->releases->len)
        return;
    int spent = 0;
    EACH (const Rollout, earlier, history->rollouts)
        if (earlier->number < rollout->number)
            spent = MAX(spent, earlier->release);
    /* A watched write is dated by our clock, which may be a second behind the server's. */
    const Release *release = release_at(workload->releases, rollout->time, spent);
    if ((!release || release->number <= spent) && rollout->author.certainty == CERTAINTY_SEEN)
        release = release_at(workload->releases, rollout->time + 2, spent);
    const Actors *actors = store_options(workload->store)->actors;
    if (release && release->number > spent && !rollout->time_estimated &&
        release_may_be_by(release, actors, rollout->author.actor))
        rollout->release = release->number;
}

static void record(Workload *workload, const Side *side, Rollout *rollout)
{
    History *history = side->controller->history;
    link_release(workload, history, rollout);
    rollout_explain(workload, history, rollout);
    g_autoptr(GString) summary = g_string_new(side == workload->edited ? NULL : side->role);
    text_list(summary, " ", "revision %d: %s", rollout->number, rollout->summary);
    /* Our own only repeats the author and the change. */
    if (rollout->change_cause && !g_str_equal(rollout->author.actor, ACTOR_SELF))
        g_string_append_printf(summary, " (\"%s\")", rollout->change_cause);
    if (rollout->time_estimated)
        g_string_append(summary, " (time estimated)");
    g_autoptr(Entry) entry =
        entry_new(ENTRY_ROLLOUT, rollout->time, rollout->author, g_strdup(summary->str));
    entry->revision = rollout->number;
    history_add_rollout(history, rollout);
    workload_tell(workload, entry);
}

/* One of a runaway's endless copies of the same template. */
static bool is_repeat(const Side *side, const Numbering *numbering)
{
    const Rollout *previous = history_before(side->controller->history, numbering->number);
    const Cohort *newest = each_last(side->cohorts);
    if (side_runs_away(side) &&
        numbering->number > newest->revision->number - side->controller->collisions)
        return true;
    return previous && numbering->first && side->controller->collisions &&
           template_equal(previous->template, numbering->revision->template);
}

static void follow_revisions(Workload *workload, Side *side)
{
    History *history = side->controller->history;
    g_autoptr(GPtrArray) untold = untold_numberings(side);
    for (guint i = 0; i < untold->len; i++) {
        const Numbering *numbering = untold->pdata[i];
        guint writes = writes_behind(side, numbering);
        if (!writes && numbering->number > acknowledged(side))
            return; /* Its write is still on the way, in the controller's own watch. */
        if (history_rollout(history, numbering->number))
            continue;
        if (!writes && (is_repeat(side, numbering) ||
                        (untold->len - i > MOST_REBUILT && !side_runs_away(side)))) {
            history->floor = numbering->number;
            continue;
        }
        Rollout *rollout = rollout_new(history, numbering->number, numbering->revision->template);
        if (writes)
            credit_write(side->author->history, writes, rollout);
        else
            rebuild(workload, side, untold, i, rollout);
        record(workload, side, rollout);
    }
}

/* For a role that may not read revisions: the controller still tells its newest one. */
static void follow_controller(Workload *workload, Side *side)
{
    const Controller *controller = side->controller;
    History *history = controller->history;
    const Rollout *newest = each_last(history->rollouts);
    if (!controller->observed || controller->revision <= (newest ? newest->number : 0))
        return;
    Rollout *rollout = rollout_new(history, controller->revision, controller->template);
    if (history->writes->len) {
        credit_write(history, history->writes->len, rollout);
    } else {
        const Manager *last = NULL;
        EACH (const Manager, manager, controller->managers)
            last = !last || manager->time > last->time ? manager : last;
        rollout->time = last && last->time ? last->time : controller->object.created;
        rollout->time_estimated = true;
        rollout->author = (Author){ACTOR_UNKNOWN, CERTAINTY_REBUILT};
    }
    record(workload, side, rollout);
}

static void drop_lapsed_writes(const Side *side, Time now)
{
    History *history = side->controller->history;
    const Rollout *newest = each_last(history->rollouts);
    GPtrArray *writes = side->author->history->writes;
    const Write *last = each_last(writes);
    if (newest && last && now - last->time > WRITE_LAPSES_AFTER && side->controller->observed &&
        newest->number == acknowledged(side) && template_equal(newest->template, last->template))
        g_ptr_array_set_size(writes, 0);
}

void rollouts_follow(Workload *workload, Side *side, Time now)
{
    const Source *source =
        store_source(workload->store, side->kind->revisions, workload->namespace);
    if (source && source->listing)
        return; /* A list comes in no order of revisions. */
    if (side != workload->edited && side->controller == workload->edited->author)
        return; /* Its writes are told as the revisions of the side that runs them. */
    drop_lapsed_writes(side, now);
    if (source && source->listed)
        follow_revisions(workload, side);
    else if (!source || source->state != SOURCE_STALE)
        follow_controller(workload, side);
    /* Helm's record may have arrived after the write that it made. */
    Rollout *newest = each_last(side->controller->history->rollouts);
    if (newest)
        link_release(workload, side->controller->history, newest);
}
