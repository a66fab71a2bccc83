/* Rollouts that need not have happened, and restarts that did more than restart. */
#include <string.h>

#include "model/history/attribution.h"
#include "model/rules/rules.h"
#include "model/types/change_text.h"

enum { ROLLOUTS_OF_CHURN = 3 };

static Certainty weaker(Certainty one, Certainty other)
{
    return MAX(one, other);
}

/* The stamp that `first` removed and `second` put back, if that is all that `second` did. */
static const char *stamp_put_back(const Actors *actors, const Rollout *first, const Rollout *second)
{
    if (!first || !first->previous || first->number + 1 != second->number)
        return NULL;
    g_autoptr(GPtrArray) changes = template_diff(first->template, second->template);
    /* An annotation that a tool puts back behind another's back is a stamp, whatever its key. */
    const char *restorer = second->author.actor;
    bool insists = actors_role(actors, restorer) != ROLE_BY_HAND &&
                   !g_str_equal(restorer, ACTOR_UNKNOWN) &&
                   !g_str_equal(restorer, first->author.actor);
    EACH (const Change, change, changes) {
        bool stamp = actors_stamp(actors, change->path) ||
                     (insists && g_str_has_prefix(change->path, "annotations["));
        if (change->before || !stamp ||
            fields_get(first->previous->fields, change->path) != change->after)
            return NULL;
    }
    const Change *stamp = each_at(changes, 0);
    return stamp ? stamp->path : NULL;
}

void rule_double_rollout(Inquiry *inquiry, const Side *side)
{
    const History *history = side->controller->history;
    EACH_REVERSED (const Rollout, second, history->rollouts) {
        if (inquiry_forgets(inquiry, second->time))
            return;
        const Rollout *first = history_before(history, second->number);
        const char *stamp = stamp_put_back(inquiry->options->actors, first, second);
        if (!stamp)
            continue;
        const char *remover =
            g_str_equal(first->author.actor, ACTOR_UNKNOWN) ? "a write" : first->author.actor;
        const Actor *stamper = actors_stamp(inquiry->options->actors, stamp);
        const char *owner = stamper ? stamper->id : second->author.actor;
        Finding *finding = inquiry_recall(inquiry, FINDING_DOUBLE_ROLLOUT, second->time,
                                          "One change rolled twice: %s dropped %s's stamp, and "
                                          "putting it back carried no new secret",
                                          remover, owner);
        if (finding)
            finding->certainty = weaker(first->author.certainty, second->author.certainty);
        finding_evidence(finding, "revision %d, by %s, removed %s", first->number,
                         first->author.actor, inquiry_keep(inquiry, wording_field(stamp)));
        finding_evidence(finding, "revision %d, by %s, only put the same value back",
                         second->number, second->author.actor);
        finding_advise(finding, "%s To see who owns which field: `%s`.",
                       rules_how_not_to_replace(first->author.actor),
                       rules_owners_command(inquiry, side));
        return;
    }
}

static const Rollout *rollout_at(const History *history, Time time)
{
    EACH_REVERSED (const Rollout, rollout, history->rollouts)
        if (rollout->time == time)
            return rollout;
    return NULL;
}

static bool is_stripping(const Inquiry *inquiry, const History *history, const Edit *edit)
{
    const Actors *actors = inquiry->options->actors;
    if (edit->change.after || !g_str_has_prefix(edit->change.path, "annotations[") ||
        !edit->displaced || g_str_equal(edit->displaced, ACTOR_UNKNOWN) ||
        g_str_equal(edit->displaced, edit->author.actor))
        return false;
    /* An operator never takes its own stamp away, and will write it again. */
    if (actors_role(actors, edit->displaced) == ROLE_RELOADER)
        return true;
    /* Anyone else may have removed their own; and going back takes later annotations with it. */
    const Rollout *rollout = rollout_at(history, edit->time);
    bool going_back =
        actors_role(actors, edit->author.actor) == ROLE_BY_HAND &&
        ((rollout && rollout->returns_to) || g_str_equal(edit->author.actor, ACTOR_SELF));
    return !g_str_equal(edit->author.actor, ACTOR_UNKNOWN) && !going_back;
}

void rule_annotation_stripped(Inquiry *inquiry, const Side *side)
{
    const History *history = side->controller->history;
    EACH_REVERSED (const Edit, edit, history->edits) {
        if (!is_stripping(inquiry, history, edit))
            continue;
        const char *key = inquiry_keep(inquiry, field_annotation(edit->change.path));
        bool known = !g_str_equal(edit->author.actor, ACTOR_UNKNOWN);
        Finding *finding = inquiry_recall(
            inquiry, FINDING_ANNOTATION_STRIPPED, edit->time, "%s removed %s, which %s had set",
            known ? edit->author.actor : "A write", key, edit->displaced);
        if (finding)
            finding->certainty = edit->author.certainty;
        finding_evidence(finding, "the template had %s: %s", key, edit->change.before);
        finding_advise(finding, "%s To see who owns which field: `%s`.",
                       rules_how_not_to_replace(edit->author.actor),
                       rules_owners_command(inquiry, side));
        return;
    }
}

/* Only the last of a row of restarts keeps its author; the field that they share speaks for all. */
static bool is_set_by_hand(const Actors *actors, const Controller *controller, const char *path)
{
    const Actor *stamper = actors_stamp(actors, path);
    const Manager *owner = managers_owner(controller->managers, path, 0);
    return (stamper && stamper->role == ROLE_BY_HAND) ||
           (owner && actors_role(actors, attribute_manager(actors, owner, NULL)) == ROLE_BY_HAND);
}

static bool is_needless(const Actors *actors, const Controller *controller, const Rollout *rollout)
{
    ActorRole role = actors_role(actors, rollout->author.actor);
    if (!rollout->previous || rollout->cause != CAUSE_NONE || role == ROLE_BY_HAND ||
        role == ROLE_DELIVERY)
        return false;
    g_autoptr(GPtrArray) changes = template_diff(rollout->previous, rollout->template);
    bool unsigned_restart = false;
    EACH (const Change, change, changes) {
        if (!actors_stamp(actors, change->path) && !g_str_has_prefix(change->path, "annotations["))
            return false;
        unsigned_restart |= g_str_equal(rollout->author.actor, ACTOR_UNKNOWN) &&
                            is_set_by_hand(actors, controller, change->path);
    }
    return changes->len && !unsigned_restart;
}

static void raise_churn(Inquiry *inquiry, const GPtrArray *needless)
{
    const Rollout *newest = each_at(needless, 0);
    g_autoptr(GPtrArray) changes = template_diff(newest->previous, newest->template);
    const char *field =
        inquiry_keep(inquiry, wording_field(((const Change *)each_at(changes, 0))->path));
    Finding *finding = inquiry_recall(inquiry, FINDING_ANNOTATION_CHURN, newest->time,
                                      "%u rollouts in an hour changed only annotations, with no "
                                      "changed Secret or ConfigMap behind them",
                                      needless->len);
    if (!finding)
        return;
    EACH (const Rollout, rollout, needless) {
        finding->certainty = weaker(finding->certainty, rollout->author.certainty);
        if (finding->evidence->len < 5)
            finding_evidence(finding, "revision %d, by %s: %s", rollout->number,
                             rollout->author.actor, rollout->summary);
    }
    finding_advise(
        finding,
        "Each new value of %s restarts every pod. Derive it from the content alone (no time, no "
        "random value), or move it off the pod template. To see them: `%s`.",
        field, inquiry_action(inquiry, "timeline"));
}

void rule_annotation_churn(Inquiry *inquiry, const Side *side)
{
    g_autoptr(GPtrArray) needless = g_ptr_array_new(); /* Newest first, within one hour. */
    EACH_REVERSED (Rollout, rollout, side->controller->history->rollouts) {
        if (inquiry_forgets(inquiry, rollout->time + HOUR))
            break;
        if (!is_needless(inquiry->options->actors, side->controller, rollout))
            continue;
        const Rollout *newest;
        while ((newest = each_at(needless, 0)) && newest->time - rollout->time > HOUR &&
               needless->len < ROLLOUTS_OF_CHURN)
            g_ptr_array_remove_index(needless, 0);
        if (newest && newest->time - rollout->time > HOUR)
            break;
        g_ptr_array_add(needless, rollout);
    }
    if (needless->len >= ROLLOUTS_OF_CHURN)
        raise_churn(inquiry, needless);
}

static const char *consequence(const char *path)
{
    return g_str_has_prefix(path, "initContainers[") && g_str_has_suffix(path, "].restartPolicy")
               ? ": the sidecar is now a plain init container"
               : "";
}

/* Whether the rollout's author wrote the stamp in order to restart, not as part of a manifest. */
static bool is_restart(const Actors *actors, const Rollout *rollout, const Actor *stamper)
{
    const char *author = rollout->author.actor;
    if (!stamper->common)
        return g_str_equal(stamper->id, author) && stamper->role != ROLE_DELIVERY;
    /* Dashboards and scripts borrow kubectl's stamp. */
    return stamper->role == ROLE_BY_HAND && !rollout->returns_to &&
           !g_str_equal(author, ACTOR_UNKNOWN) && actors_role(actors, author) == ROLE_OTHER &&
           !actors_match(actors, BY_MANAGER, author);
}

/* A field that is still missing, of those that an operator's restart lost. */
static const char *field_lost_in(const Actors *actors, const Rollout *rollout, const Template *now)
{
    if (!rollout->previous)
        return NULL;
    g_autoptr(GPtrArray) changes = template_diff(rollout->previous, rollout->template);
    const char *lost = NULL;
    bool restarted = false;
    EACH (const Change, change, changes) {
        const Actor *stamper = actors_stamp(actors, change->path);
        if (stamper)
            restarted |= change->after && is_restart(actors, rollout, stamper);
        else if (change->after)
            return NULL; /* Not a mere restart. */
        else if (!lost && !fields_get(now->fields, change->path) &&
                 !g_str_has_prefix(change->path, "annotations["))
            lost = change->path;
    }
    return restarted ? lost : NULL;
}

static void find_field_lost_by_restart(Inquiry *inquiry, const Side *side)
{
    EACH_REVERSED (const Rollout, rollout, side->controller->history->rollouts) {
        if (inquiry_forgets(inquiry, rollout->time))
            return;
        const char *path =
            field_lost_in(inquiry->options->actors, rollout, side->controller->template);
        if (!path)
            continue;
        Finding *finding = inquiry_recall(
            inquiry, FINDING_FIELD_DROPPED, rollout->time, "%s's restart also dropped %s%s",
            rollout->author.actor, inquiry_keep(inquiry, wording_field(path)), consequence(path));
        if (finding)
            finding->certainty = rollout->author.certainty;
        finding_evidence(finding, "revision %d lacks %s, which was %s", rollout->number, path,
                         fields_get(rollout->previous->fields, path));
        finding_advise(
            finding,
            "Upgrade %s: it is built on API types older than the field, and writes the whole "
            "object back without it. To put the field back: %s.",
            rollout->author.actor, rules_rolling_action(inquiry, "rollback"));
        return;
    }
}

/* The template is whole, and an admission webhook on old API types rewrites each pod. */
static void find_sidecar_lost_by_pods(Inquiry *inquiry, const Side *side)
{
    if (!side->current)
        return;
    EACH_FIELD (field, side->current->revision->template->fields) {
        if (!*consequence(field->path) || !g_str_equal(field->value, "Always"))
            continue;
        const char *name = strchr(field->path, '[') + 1;
        g_autofree char *sidecar = g_strndup(name, strcspn(name, "]"));
        EACH (const Pod, pod, side->current->pods) {
            if (!pod_is_active(pod) || text_among(sidecar, pod->sidecars))
                continue;
            Finding *finding =
                inquiry_raise(inquiry, FINDING_FIELD_DROPPED, pod->object.created,
                              "Pods lack the restartPolicy that their template gives %s%s", sidecar,
                              consequence(field->path));
            if (finding)
                finding->revision = side->current->revision->number;
            finding_evidence(finding, "the template has %s: Always, and pod %s has not",
                             field->path, pod->object.name);
            finding_advise(
                finding,
                "A mutating webhook built on old API types drops it from each pod: upgrade that "
                "webhook. To find it: `%s get mutatingwebhookconfigurations`.",
                inquiry_command(inquiry, "kubectl"));
            return;
        }
    }
}

void rule_field_dropped(Inquiry *inquiry, const Side *side)
{
    find_sidecar_lost_by_pods(inquiry, side);
    find_field_lost_by_restart(inquiry, side);
}
