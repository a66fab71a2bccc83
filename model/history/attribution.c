#include "model/history/attribution.h"

#include <string.h>

#include "model/objects/helm_revision.h"
#include "model/types/token.h"
#include "util/each.h"

enum {
    /* Helm makes its record, runs its hooks and then writes. With slow hooks it goes unnamed. */
    HELM_WRITES_WITHIN = 10,
    /* A record that is pending for longer was left by a Helm that is gone. */
    HELM_RUNS_FOR = 10 * MINUTE,
    /* A revision is made this soon after the write that calls for it. */
    CONTROLLER_LAG = 2,
};

/* A name that other programs send as well makes the actor no more than likely. */
static Certainty certainty_of(const Actors *actors, const Manager *manager, Certainty otherwise)
{
    const Actor *actor = manager ? actors_match(actors, BY_MANAGER, manager->name) : NULL;
    return actor && text_among(manager->name, actor->shared_managers) ? CERTAINTY_LIKELY
                                                                      : otherwise;
}

static bool is_unchanged(const Manager *manager, const GPtrArray *before)
{
    EACH (const Manager, old, before)
        if (old->name == manager->name && old->scale == manager->scale &&
            old->time == manager->time)
            return true;
    return false;
}

/* The owner of a field that the write set; else the one whose time it moved. */
static const Manager *writer_of(const WorkloadObject *before, const WorkloadObject *after,
                                const GPtrArray *changes)
{
    EACH (const Change, change, changes) {
        const Manager *owner =
            change->after ? managers_owner(after->managers, change->path, 0) : NULL;
        if (owner)
            return owner;
    }
    EACH (const Manager, manager, after->managers)
        if (!before || !is_unchanged(manager, before->managers))
            return manager;
    return NULL;
}

static bool is_under_way(const HelmRevision *helm_revision, Time time)
{
    return g_str_has_prefix(helm_revision->status, "pending") &&
           time - helm_revision->meta.created <= HELM_RUNS_FOR;
}

/* Helm closes its record just after it writes, and the Secrets' watch may tell of that first. */
static bool helm_is_writing(const Update *update)
{
    const GPtrArray *helm_revisions =
        workload_object_helm_revisions((WorkloadObject *)update->after, update->store, NULL);
    const HelmRevision *helm_revision = helm_revision_at(helm_revisions, update->time, 0);
    return helm_revision && (is_under_way(helm_revision, update->time) ||
                             update->time - helm_revision->written <= 1);
}

/* The operator whose own pause has ended: the write took away that, its note of it, and no more. */
static const Actor *resumer_of(const Actors *actors, const GPtrArray *changes)
{
    const Actor *resumer = NULL;
    EACH (const Change, change, changes) {
        if (g_str_equal(change->path, FIELD_PAUSED))
            continue;
        g_autofree char *key = field_key(change->path, FIELD_ANNOTATIONS);
        if (!key || change->after || !(resumer = actors_match(actors, BY_PAUSE_NOTE, key)))
            return NULL;
    }
    return resumer;
}

/* For a write that left no trace, as one that only removes fields does. */
static Author check_other_kinds(const Actors *actors, const WorkloadObject *object,
                                bool helm_writing)
{
    const Actor *gitops = workload_object_gitops(object, actors);
    if (gitops || helm_writing)
        return (Author){gitops ? gitops->id : "helm", CERTAINTY_LIKELY};
    return (Author){ACTOR_UNKNOWN, CERTAINTY_SEEN};
}

/* The server books a scale to nobody if nobody owned the count, as under server-side apply with a
 * manifest that leaves it to an autoscaler. Nor does it book a scale to zero. Any other write
 * leaves an owner, or else removes the field, which then falls back to 1. */
bool attribute_is_scale(const Update *update)
{
    const WorkloadObject *before = (WorkloadObject *)update->before,
                         *after = (WorkloadObject *)update->after;
    if (!before || before->counts.desired == after->counts.desired ||
        !fields_get(after->settings, FIELD_REPLICAS))
        return false;
    const Manager *owner = managers_owner(after->managers, FIELD_REPLICAS, 0);
    if (owner)
        return owner->scale;
    /* During a gap, KEDA may have taken it to zero and back. */
    const Autoscaler *autoscaler = workload_object_autoscaler(after, update->store, NULL);
    return !after->counts.desired || !managers_owner(before->managers, FIELD_REPLICAS, 0) ||
           (!update->watched && autoscaler && autoscaler->keda);
}

Author attribute_scale(const Update *update)
{
    const WorkloadObject *after = (WorkloadObject *)update->after;
    const Manager *owner = managers_owner(after->managers, FIELD_REPLICAS, 0);
    const Autoscaler *autoscaler = workload_object_autoscaler(after, update->store, NULL);
    Author author = {manager_actor(store_options(update->store)->actors, owner, NULL),
                     update->watched ? CERTAINTY_SEEN : CERTAINTY_REBUILT};
    /* Only KEDA goes below the floor, or wakes a workload that is at zero. */
    const WorkloadObject *before = (WorkloadObject *)update->before;
    bool within_range = autoscaler && after->counts.desired >= autoscaler->floor &&
                        (before->counts.desired || !autoscaler->floor);
    if (!owner && autoscaler && (within_range || autoscaler->keda))
        author = (Author){"hpa", CERTAINTY_LIKELY};
    if (autoscaler && autoscaler->keda && g_str_equal(author.actor, "hpa"))
        author.actor = "keda";
    return author;
}

Author attribute_write(const Update *update, const GPtrArray *changes)
{
    const Actors *actors = store_options(update->store)->actors;
    const WorkloadObject *after = (WorkloadObject *)update->after;
    if (attribute_is_scale(update) && changes->len == 1)
        return attribute_scale(update);
    const Manager *writer = writer_of((WorkloadObject *)update->before, after, changes);
    const char *actor = manager_actor(actors, writer, changes);
    if (!g_str_equal(actor, ACTOR_UNKNOWN))
        return (Author){actor, certainty_of(actors, writer, CERTAINTY_SEEN)};
    const Actor *resumer = resumer_of(actors, changes);
    if (resumer)
        return (Author){resumer->id, CERTAINTY_LIKELY};
    return check_other_kinds(actors, after, helm_is_writing(update));
}

/* Ownership speaks of a revision only if nothing has written the field since. */
static bool still_stands(const RevisionEvidence *evidence, const Change *change)
{
    EACH (const Template, template, evidence->later)
        if (tokens_differ(fields_get(template->fields, change->path), change->after))
            return false;
    return !tokens_differ(fields_get(evidence->object->template->fields, change->path),
                          change->after);
}

static const Manager *surviving_owner(const RevisionEvidence *evidence, const GPtrArray *changes)
{
    const GPtrArray *managers = evidence->object->managers;
    if (!evidence->previous)
        return evidence->rollout->number == 1 ? managers_owner(managers, FIELD_SELECTOR, 0) : NULL;
    EACH (const Change, change, changes) {
        if (!change->after || !still_stands(evidence, change))
            continue;
        const Manager *owner =
            managers_owner(managers, change->path, evidence->previous->time - CONTROLLER_LAG);
        if (owner)
            return owner;
    }
    return NULL;
}

/* The only manager whose last write came just before this revision, and before no other. */
static const Manager *writer_at_the_time(const RevisionEvidence *evidence)
{
    const Manager *found = NULL;
    Time time = evidence->rollout->time;
    EACH (const Manager, manager, evidence->object->managers) {
        if (manager->time > time || manager->time < time - 1 ||
            (evidence->previous && manager->time <= evidence->previous->time) ||
            (evidence->next && manager->time >= evidence->next - 1))
            continue;
        /* A canary controller writes in answer to each new revision. */
        const Actor *actor = actors_match(evidence->actors, BY_MANAGER, manager->name);
        if (actor && actor->role == ROLE_DELIVERY)
            continue;
        if (found)
            return NULL;
        found = manager;
    }
    return evidence->rollout->time_estimated ? NULL : found;
}

/* The earlier revision that a change-cause of rollscope's says it went back to, or NULL. */
static const RevisionRecord *rollback_target(const RevisionEvidence *evidence)
{
    static const char opening[] = ACTOR_SELF " rollback to revision ";
    const char *cause = evidence->rollout->change_cause;
    if (!cause || !g_str_has_prefix(cause, opening))
        return NULL;
    gint64 number = g_ascii_strtoll(cause + strlen(opening), NULL, 10);
    return history_record(evidence->object->history, (int)CLAMP(number, 0, G_MAXINT));
}

static bool returns_to(const RevisionEvidence *evidence, const RevisionRecord *target)
{
    return target && template_equal_but_stamps(target->template, evidence->rollout->template,
                                               evidence->actors);
}

/* The manager of rollscope's note, if the note names this revision. */
static const Manager *noted_author(const RevisionEvidence *evidence)
{
    const char *noted = workload_object_annotation(evidence->object, NOTE_REVISION);
    if (!noted || g_ascii_strtoll(noted, NULL, 10) != evidence->rollout->number)
        return NULL;
    const Manager *owner =
        managers_owner(evidence->object->managers, FIELD_ANNOTATIONS "[" NOTE_REVISION "]", 0);
    return owner && g_str_equal(owner->name, ACTOR_SELF) ? owner : NULL;
}

/* People write change-causes too, and "wave 2 of the migration" does not name Wave. */
static const Actor *signer_of(const RevisionEvidence *evidence)
{
    const char *cause = evidence->rollout->change_cause;
    const RevisionRecord *target = rollback_target(evidence);
    if (target && !returns_to(evidence, target))
        return NULL; /* The cause was left over from an earlier revision. */
    g_autofree char *word = cause ? g_strndup(cause, strcspn(cause, " :")) : NULL;
    const Actor *actor = word ? actors_match(evidence->actors, BY_MANAGER, word) : NULL;
    return actor && actor->signs ? actor : NULL;
}

/* Whether a release was being applied just then, and has no earlier revision to its name. */
static bool helm_was_writing(const RevisionEvidence *evidence)
{
    const RevisionRecord *record = evidence->rollout;
    int spent = 0;
    EACH (const RevisionRecord, earlier, evidence->object->history->records)
        if (earlier->number < record->number)
            spent = MAX(spent, earlier->helm_revision);
    const HelmRevision *helm_revision =
        helm_revision_at(evidence->helm_revisions, record->time, spent);
    return !record->time_estimated && helm_revision && helm_revision->number > spent &&
           (record->time - helm_revision->meta.created <= HELM_WRITES_WITHIN ||
            is_under_way(helm_revision, record->time));
}

static bool only_removes(const GPtrArray *changes)
{
    EACH (const Change, change, changes)
        if (change->after)
            return false;
    return changes->len > 0;
}

/* A return to an old template brings its old stamps, whoever asks for it. */
static bool brings_back_old_stamps(const RevisionEvidence *evidence, const GPtrArray *changes)
{
    EACH (const Change, change, changes)
        if (change->before && evidence->rollout->returns_to)
            return true;
    return false;
}

static Author infer(const RevisionEvidence *evidence, const GPtrArray *changes)
{
    const RevisionRecord *record = evidence->rollout;
    bool alone;
    const Actor *stamper = changes_stamp_author(evidence->actors, changes, &alone);
    if (brings_back_old_stamps(evidence, changes))
        stamper = NULL;
    if (stamper && !stamper->common && (alone || stamper->role == ROLE_DELIVERY))
        return (Author){stamper->id, record->returns_to ? CERTAINTY_LIKELY : CERTAINTY_REBUILT};
    if (signer_of(evidence))
        return (Author){signer_of(evidence)->id, CERTAINTY_REBUILT};

    const Manager *writer = writer_at_the_time(evidence);
    if (writer)
        return (Author){manager_actor(evidence->actors, writer, changes), CERTAINTY_LIKELY};
    if (stamper && alone && stamper->role == ROLE_BY_HAND)
        return (Author){stamper->id, CERTAINTY_LIKELY};

    bool by_helm = helm_was_writing(evidence);
    if (by_helm || only_removes(changes)) {
        Author author = check_other_kinds(evidence->actors, evidence->object, by_helm);
        if (author.certainty == CERTAINTY_LIKELY)
            return author;
    }
    /* Keel and Rancher stamp their edits. A reloader makes none, so that is someone else's. */
    if (stamper && !stamper->common && stamper->role != ROLE_RELOADER && !record->returns_to)
        return (Author){stamper->id, CERTAINTY_LIKELY};
    return (Author){ACTOR_UNKNOWN, CERTAINTY_REBUILT};
}

Author attribute_revision(const RevisionEvidence *evidence, Time *written)
{
    const RevisionRecord *record = evidence->rollout;
    g_autoptr(GPtrArray) changes =
        template_diff(record->previous, record->previous ? record->template : NULL);
    const Manager *noted = noted_author(evidence);
    const Manager *owner = noted ? noted : surviving_owner(evidence, changes);
    /* The owner of a rollback's fields may be the applier that they were handed back to. */
    if (owner && !g_str_equal(owner->name, ACTOR_SELF) &&
        returns_to(evidence, rollback_target(evidence)))
        owner = NULL;
    *written = owner ? owner->time : 0;
    if (owner)
        return (Author){manager_actor(evidence->actors, owner, changes),
                        certainty_of(evidence->actors, owner, CERTAINTY_REBUILT)};
    return infer(evidence, changes);
}
