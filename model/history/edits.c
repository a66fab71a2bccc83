/* Turns the difference between two versions of a controller into its history. */
#include "model/history/attribution.h"
#include "model/objects/revision.h"
#include "model/types/change_text.h"
#include "util/each.h"

/* A write that changes more than this is remembered by its rollout alone. */
enum { MOST_EDITS_A_WRITE = 24 };

/* One write; or, after a gap, one field of an unknown number of writes. */
typedef struct {
    const Update *update;
    const Controller *before;
    Controller *after;
    const Actors *actors;
    Time time;
    Author author;
} Passage;

static void tell(const Passage *passage, EntryType type, char *summary)
{
    g_ptr_array_add(passage->after->history->news,
                    entry_new(type, passage->time, passage->author, summary));
}

static GPtrArray *changed_settings(const Controller *before, const Controller *after)
{
    GPtrArray *changes = fields_diff(before->settings, after->settings);
    EACH_REVERSED (Change, change, changes)
        if (field_is_bookkeeping(change->path))
            g_ptr_array_remove(changes, change);
    return changes;
}

static const char *displaced_by(const Passage *passage, const Change *change)
{
    const History *history = passage->after->history;
    const Actor *stamper = actors_stamp(passage->actors, change->path);
    if (stamper && !stamper->common)
        return stamper->id;
    const Edit *last = history_edit_before(history, history->edits->len, change->path);
    if (last && last->change.after == change->before)
        return last->author.actor;
    const Manager *owner = managers_owner(passage->before->managers, change->path, 0);
    return owner ? attribute_manager(passage->actors, owner, NULL) : NULL;
}

static void remember(const Passage *passage, const GPtrArray *changes)
{
    EACH (const Change, change, changes) {
        if (changes->len > MOST_EDITS_A_WRITE && !g_str_has_prefix(change->path, FIELD_WORKLOAD) &&
            !g_str_has_prefix(change->path, "annotations["))
            continue;
        Edit edit = {passage->time, passage->author, *change,
                     change->before ? displaced_by(passage, change) : NULL,
                     g_str_equal(change->path, FIELD_REPLICAS) &&
                         attribute_is_scale(passage->update)};
        history_add_edit(passage->after->history, &edit);
    }
}

static void tell_changes(const Passage *passage, const GPtrArray *changes, bool rolls)
{
    g_autoptr(GString) annotations = wording_annotations(changes, rolls, passage->actors);
    if (annotations->len)
        tell(passage, ENTRY_ANNOTATION, g_strdup(annotations->str));
    EACH (const Change, change, changes) {
        if (g_str_equal(change->path, FIELD_PAUSED))
            tell(passage, ENTRY_PAUSE, g_strdup(change->after ? "paused" : "resumed"));
        else if (g_str_equal(change->path, FIELD_REPLICAS))
            tell(passage, ENTRY_SCALE,
                 g_strdup_printf("replicas %s → %d", change->before ? change->before : "1",
                                 passage->after->counts.desired));
    }
}

static const char *new_change_cause(const Passage *passage)
{
    const char *cause = controller_annotation(passage->after, CHANGE_CAUSE);
    return passage->before && cause == controller_annotation(passage->before, CHANGE_CAUSE) ? NULL
                                                                                            : cause;
}

static void await_revision(const Passage *passage)
{
    Write write = {passage->time, passage->author, template_ref(passage->after->template),
                   g_strdup(new_change_cause(passage))};
    history_add_write(passage->after->history, g_memdup2(&write, sizeof write));
}

static void follow_write(Passage *passage)
{
    const Controller *before = passage->before, *after = passage->after;
    g_autoptr(GPtrArray) changes = template_diff(before->template, after->template);
    bool rolls = changes->len > 0;
    g_ptr_array_extend_and_steal(changes, changed_settings(before, after));
    if (!changes->len)
        return;
    passage->author = attribute_write(passage->update, changes);
    remember(passage, changes);
    tell_changes(passage, changes, rolls);
    if (rolls)
        await_revision(passage);
    if (rolls && after->paused) {
        g_autofree char *what = wording_changes(before->template, after->template, passage->actors);
        tell(passage, ENTRY_PAUSE, g_strconcat("waits behind the pause: ", what, NULL));
    }
}

/* Templates are left to the revisions, which keep each of the steps in between. */
static void follow_gap(Passage *passage)
{
    g_autoptr(GPtrArray) changes = changed_settings(passage->before, passage->after);
    EACH (Change, change, changes) {
        g_autoptr(GPtrArray) one = g_ptr_array_new();
        g_ptr_array_add(one, change);
        const Manager *owner = managers_owner(passage->after->managers, change->path, 0);
        passage->time =
            owner && owner->time ? MIN(owner->time, passage->update->time) : passage->update->time;
        passage->author =
            (Author){attribute_manager(passage->actors, owner, one), CERTAINTY_REBUILT};
        if (g_str_equal(change->path, FIELD_REPLICAS) && attribute_is_scale(passage->update))
            passage->author = attribute_scale(passage->update);
        remember(passage, one);
        tell_changes(passage, one, false);
    }
}

/* A deletion in the foreground removes the pods first, so the last version has none. */
static void follow_deletion(const Passage *passage)
{
    const Controller *before = passage->before;
    Controller *after = passage->after;
    after->was_serving = before && after->deleting ? before->was_serving : after->counts.ready > 0;
    if (!after->deleting || (before && before->deleting))
        return;
    Author author = {ACTOR_UNKNOWN, passage->update->watched ? CERTAINTY_SEEN : CERTAINTY_REBUILT};
    g_ptr_array_add(after->history->news,
                    entry_new(ENTRY_SCALE, after->deleting, author,
                              g_strconcat("is being deleted, and waits for finalizer ",
                                          after->finalizers, NULL)));
}

void controller_update(const Update *update)
{
    Controller *before = (Controller *)update->before, *after = (Controller *)update->after;
    if (!after)
        return;
    Passage passage = {update, before, after, store_options(update->store)->actors, update->time};
    after->history = before ? history_ref(before->history) : history_new(update->time);
    history_add_sample(after->history, (Sample){update->time, after->counts.desired,
                                                after->counts.ready, after->counts.available});
    follow_deletion(&passage);
    if (!before) {
        if (update->watched) {
            passage.author = attribute_write(update, NULL);
            await_revision(&passage);
        }
        return;
    }
    if (template_equal(before->template, after->template)) {
        template_unref(after->template);
        after->template = template_ref(before->template);
    }
    if (update->watched)
        follow_write(&passage);
    else
        follow_gap(&passage);
    /* What waited behind a pause starts to roll now. */
    if (before->paused && !after->paused)
        EACH (Write, write, after->history->writes)
            write->time = update->time;
}
