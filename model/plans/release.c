#include "model/plans/release.h"

#include "model/plans/helm.h"
#include "model/plans/hold.h"
#include "model/plans/unrestored.h"
#include "model/queries/cells.h"
#include "model/types/fields.h"
#include "model/workload/command_line.h"
#include "model/workload/workload_private.h"

/* Why a member cannot simply go back. */
typedef enum {
    OBSTACLE_NEW,
    OBSTACLE_DELETED,
    OBSTACLE_SAME,
    OBSTACLE_EDITED,
    OBSTACLE_NO_HISTORY,
    OBSTACLE_GUESSED,
    OBSTACLE_COUNT
} Obstacle;

static const struct {
    const char *text; /* Followed by the members' names. */
    bool refuses;
} obstacles[OBSTACLE_COUNT] = {
    [OBSTACLE_NEW] = {"Not removed, although that version did not have them"},
    [OBSTACLE_DELETED] = {"Not brought back, since they were deleted"},
    [OBSTACLE_SAME] = {"Left alone, since they seem to have that version; their history has a gap"},
    [OBSTACLE_EDITED] = {"Left alone, since they were changed only outside the release"},
    [OBSTACLE_NO_HISTORY] =
        {"These cannot go back, since their history does not reach that version", true},
    [OBSTACLE_GUESSED] = {"Which revision these had in that version is not certain", true},
};

static Obstacle obstacle_of(const Workload *member, MemberRevision ran)
{
    if (member->deleted)
        return OBSTACLE_DELETED;
    if (ran.created_later)
        return OBSTACLE_NEW;
    if (ran.guessed)
        return OBSTACLE_GUESSED;
    if (ran.certain && ran.differs && !ran.redeployed)
        return OBSTACLE_EDITED;
    if (ran.certain)
        return OBSTACLE_COUNT;
    if (!ran.record)
        return OBSTACLE_NO_HISTORY;
    return ran.differs ? OBSTACLE_GUESSED : OBSTACLE_SAME;
}

/* One edit outside the release, such as a `kubectl set env`, is often made to several members. */
typedef struct {
    const RevisionRecord *first;
    GPtrArray *names;
    bool rough; /* The time is not that of each. */
} UndoneEdit;

static void undone_edit_free(gpointer edit)
{
    g_ptr_array_unref(((UndoneEdit *)edit)->names);
    g_free(edit);
}

static void note_edit(GPtrArray *edits, const Workload *member, const RevisionRecord *record)
{
    UndoneEdit *same = NULL;
    EACH (UndoneEdit, edit, edits)
        if (!g_strcmp0(edit->first->summary, record->summary) &&
            !g_strcmp0(edit->first->author.actor, record->author.actor) &&
            ABS(edit->first->time - record->time) <= MINUTE)
            same = edit;
    if (!same) {
        same = BOXED(UndoneEdit, record, g_ptr_array_new());
        g_ptr_array_add(edits, same);
    }
    g_ptr_array_add(same->names, member->name);
    same->rough |= record->time_estimated || record->time != same->first->time;
}

static void warn_of_edit(Plan *plan, const UndoneEdit *edit)
{
    const RevisionRecord *record = edit->first;
    g_autofree char *names = plan_list_names(edit->names);
    g_autofree char *actor = cell_actor(record->author.actor, record->author.certainty);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(record->time);
    g_autofree char *when = time ? g_date_time_format(time, "%F %T UTC") : g_strdup("?");
    plan_warn(plan, "%s: This also undoes a change by %s at %s%s: %s.", names, actor,
              edit->rough ? "about " : "", when, record->summary);
}

static void add_members(Plan *plan, const GPtrArray *members, const GPtrArray *versions,
                        const ReleaseVersion *target)
{
    g_autoptr(GPtrArray) edits = g_ptr_array_new_with_free_func(undone_edit_free);
    GPtrArray *names[OBSTACLE_COUNT];
    for (Obstacle obstacle = 0; obstacle < OBSTACLE_COUNT; obstacle++)
        names[obstacle] = g_ptr_array_new();
    EACH (const Workload, member, members) {
        if (!member->kind->rolls_out)
            continue;
        MemberRevision ran = release_member_revision(versions, target, member);
        Obstacle obstacle = obstacle_of(member, ran);
        if (obstacle != OBSTACLE_COUNT)
            g_ptr_array_add(names[obstacle], member->name);
        if (!ran.record || !ran.differs || member->deleted || obstacle == OBSTACLE_EDITED)
            continue;
        plan_add(plan, member, ran.record->number);
        if (ran.edit)
            note_edit(edits, member, ran.edit);
    }
    EACH (const UndoneEdit, edit, edits)
        warn_of_edit(plan, edit);
    for (Obstacle obstacle = 0; obstacle < OBSTACLE_COUNT; obstacle++) {
        g_autoptr(GPtrArray) affected = names[obstacle];
        g_autofree char *list = plan_list_names(affected);
        if (affected->len && obstacles[obstacle].refuses)
            plan_refuse(plan, true, "%s: %s.", obstacles[obstacle].text, list);
        else if (affected->len)
            plan_warn(plan, "%s: %s.", obstacles[obstacle].text, list);
    }
}

static void warn_of_pending_helm(Plan *plan, const Release *release)
{
    const HelmRevision *newest = release_newest_helm_revision(release);
    if (newest && g_str_has_prefix(newest->status, "pending-"))
        plan_warn(plan, "Helm may still be at work: v%d is %s.", newest->number, newest->status);
}

/* Helm's command for going back, or for finding the number to go back to. NULL for other tools, and
 * for a HelmRelease, since Flux would answer it with an upgrade. */
static char *helm_command(const Release *release, const Workload *member,
                          const ReleaseVersion *target)
{
    const ReleaseRef *ref = &release->ref;
    if (ref->kind != RELEASE_HELM || !member)
        return NULL;
    return command_helm_rollback(store_options(workload_store(member)), ref->helm_name,
                                 target->number, ref->helm_namespace,
                                 release_newest_helm_revision(release));
}

static char *whole_way_back(const char *helm, const ReleaseVersion *target)
{
    if (!helm)
        return g_strdup("To take all of it back, revert it at its source.");
    return target->number
               ? g_strdup_printf("To take all of it back: `%s`.", helm)
               : g_strdup_printf("`helm rollback` takes all of it back; see `%s`.", helm);
}

static void warn_of_helm(Plan *plan, const char *helm, const ReleaseVersion *target)
{
    if (helm && target->number)
        plan_warn(plan, "To make it last, run this instead: `%s`.", helm);
    else if (helm)
        plan_warn(plan, "Helm's number for it is not known: see `%s`.", helm);
}

static Object *newest_record(const Release *release)
{
    const HelmRevision *helm_revision = release_newest_helm_revision(release);
    const GitOpsObject *gitops = release_gitops(release);
    const Object *record = helm_revision ? &helm_revision->meta : gitops ? &gitops->meta : NULL;
    return record ? object_ref((Object *)record) : NULL;
}

/* Returns the version that was asked for, or else refuses. */
static const ReleaseVersion *numbered_target(Plan *plan, const GPtrArray *versions)
{
    int number = plan->request.revision;
    const ReleaseVersion *oldest = each_at(versions, 0), *newest = each_last(versions);
    EACH (const ReleaseVersion, version, versions)
        if (version->number == number && version != newest)
            return version;
    if (!newest || !newest->number)
        plan_refuse(plan, false,
                    "--to-revision takes Helm's number, and no version of it is known to "
                    "have one. Roll its workloads back by name.");
    else if (number == newest->number)
        plan_refuse(plan, false, "v%d is its newest version.", number);
    else
        plan_refuse(plan, false, "It has no known v%d: the oldest is %s, the newest %s.", number,
                    oldest->label, newest->label);
    return NULL;
}

/* Returns the version to go to by default, or else refuses. */
static const ReleaseVersion *default_target(Plan *plan, const GPtrArray *versions)
{
    const ReleaseVersion *target = release_rollback_target(versions), *newest = each_last(versions);
    if (versions->len < 2)
        plan_refuse(plan, false, "No earlier version of it is known.");
    else if (!target)
        plan_refuse(plan, false,
                    "Each earlier version failed or was backed out of. To go to one even so, %s.",
                    newest->number ? "give its number to --to-revision"
                                   : "roll its workloads back by name");
    return target;
}

static bool is_at_starting_version(Plan *plan, const ReleaseVersion *newest)
{
    int number = plan->request.from_revision;
    if (!number || (newest && newest->number == number))
        return true;
    if (newest && newest->number)
        plan_refuse(plan, false, "It is at v%d, not v%d. Look at what changed it since.",
                    newest->number, number);
    else
        plan_refuse(plan, false, "--from-revision takes Helm's number, and its own is not known.");
    return false;
}

static void warn_and_free(Plan *plan, char *text)
{
    if (text)
        g_ptr_array_add(plan->notes, text);
}

static GPtrArray *list_choices(const GPtrArray *versions)
{
    static const RevisionResult results[] = {[VERSION_GOOD] = RESULT_COMPLETED,
                                             [VERSION_UNKNOWN] = RESULT_UNKNOWN,
                                             [VERSION_BAD] = RESULT_INCOMPLETE};
    GPtrArray *choices = g_ptr_array_new_with_free_func(rollback_choice_free);
    EACH_REVERSED (const ReleaseVersion, version, versions) {
        g_ptr_array_add(choices,
                        BOXED(RollbackChoice, version->number, version->number, version->time,
                              {"helm"}, g_strdup(version_outcome_name(version->outcome)),
                              results[version->outcome], version == each_last(versions),
                              version == release_rollback_target(versions)));
    }
    return choices;
}

static void plan_through_helm(Plan *plan, const Release *release, const ReleaseVersion *target)
{
    plan_warn_of_hooks(plan, release, target->until);
    helm_plan_add(plan, release, target);
}

/* Shows the templates, without the warnings of a rollback that restores only those. */
static void plan_in_replay(Plan *plan, const Release *release, const GPtrArray *versions,
                           const ReleaseVersion *target)
{
    g_autoptr(GPtrArray) members = release_members(release);
    plan->version.number = target->number;
    plan_warn_of_hooks(plan, release, target->until);
    add_members(plan, members, versions, target);
    if (plan->steps->len)
        plan_warn(plan, "On a cluster, this runs Helm's rollback, which takes back all that the "
                        "release ships. A recording can show only the pod templates.");
    else
        plan_refuse(plan, false,
                    "On a cluster, this runs Helm's rollback. A recording can show only pod "
                    "templates, and none is known to differ from %s.",
                    target->label);
}

void release_plan_rollback(Plan *plan, const Release *release)
{
    g_autoptr(GPtrArray) members = release_members(release);
    g_autoptr(GPtrArray) versions = release_versions(release);
    const ReleaseVersion *newest = each_last(versions), *target = NULL;
    if (is_at_starting_version(plan, newest))
        target = (plan->request.revision ? numbered_target : default_target)(plan, versions);
    plan->request.of_release = true;
    plan->title = g_strdup_printf("Roll back release/%s%s%s", release->ref.name,
                                  target ? " to " : "", target ? target->label : "");
    warn_and_free(plan, release_target_doubt(versions, target));
    plan->release_id = g_strdup(release->ref.id);
    plan->choices = newest && newest->number ? list_choices(versions) : NULL;
    plan->request.held = target && hold_plan_add(plan, release);
    if (target && helm_plan_applies(plan, release, target)) {
        plan->version.number = target->number;
        plan->newest_record = newest_record(release);
        plan_through_helm(plan, release, target);
        return;
    }
    if (!release_knows_parts(release))
        warn_and_free(plan, release_scope_doubt(release));
    if (!target)
        return;
    if (!target->number && !target->sync)
        plan_warn(plan, "Its versions are inferred from the times of its workloads' "
                        "revisions, so check each line.");
    if (argocd_plan_add(plan, release, versions, target)) {
        plan->newest_record = newest_record(release);
        plan_warn_of_hooks(plan, release, target->until);
        return;
    }
    warn_of_pending_helm(plan, release);
    if (plan->request.in_replay && target->number && release->ref.kind == RELEASE_HELM) {
        plan_in_replay(plan, release, versions, target);
        return;
    }
    plan_warn_of_unrestored(plan, release, members, target);
    add_members(plan, members, versions, target);
    g_autofree char *helm = helm_command(release, each_at(members, 0), target);
    plan->version.number = target->number;
    plan->version.until = target->until;
    plan->version.way_back = whole_way_back(helm, target);
    if (plan->request.held && plan->steps->len == 1) /* The hold is the only step. */
        g_ptr_array_set_size(plan->steps, 0);
    if (plan->steps->len)
        warn_of_helm(plan, helm, target);
    else
        plan_refuse(plan, false,
                    "There is nothing to patch: no workload is known to have a pod template from a "
                    "version after %s. %s",
                    target->label, plan->version.way_back);
    plan->newest_record = newest_record(release);
}
