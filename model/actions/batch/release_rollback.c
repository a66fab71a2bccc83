#include "model/actions/batch/release_rollback.h"

#include "model/actions/batch/unrestored.h"

/* Why a member cannot simply go back. */
typedef enum {
    DOUBT_NEW,
    DOUBT_DELETED,
    DOUBT_SAME,
    DOUBT_NO_HISTORY,
    DOUBT_GUESSED,
    DOUBT_COUNT
} Doubt;

static const struct {
    const char *text; /* Followed by the members' names. */
    bool refuses;
} doubts[DOUBT_COUNT] = {
    [DOUBT_NEW] = {"Not removed, although that version did not have them"},
    [DOUBT_DELETED] = {"Not brought back, since they were deleted"},
    [DOUBT_SAME] = {"Left alone, since they seem to have that version; their history has a gap"},
    [DOUBT_NO_HISTORY] = {"These cannot go back, since their history does not reach that version",
                          true},
    [DOUBT_GUESSED] = {"Which revision these had in that version is not certain", true},
};

static Doubt doubt_about(const Workload *member, MemberRevision ran)
{
    if (member->deleted)
        return DOUBT_DELETED;
    if (ran.created_later)
        return DOUBT_NEW;
    if (ran.certain)
        return DOUBT_COUNT;
    if (!ran.record)
        return DOUBT_NO_HISTORY;
    return ran.differs ? DOUBT_GUESSED : DOUBT_SAME;
}

static void add_members(BatchRequest *batch, const GPtrArray *members, const GPtrArray *versions,
                        const ReleaseVersion *good)
{
    GPtrArray *names[DOUBT_COUNT];
    for (Doubt doubt = 0; doubt < DOUBT_COUNT; doubt++)
        names[doubt] = g_ptr_array_new();
    EACH (const Workload, member, members) {
        if (member->kind->runs_jobs)
            continue;
        MemberRevision ran = release_member_revision(versions, good, member);
        Doubt doubt = doubt_about(member, ran);
        if (doubt != DOUBT_COUNT)
            g_ptr_array_add(names[doubt], member->name);
        if (ran.record && ran.differs && !member->deleted)
            batch_request_add(batch, member, ran.record->number);
    }
    for (Doubt doubt = 0; doubt < DOUBT_COUNT; doubt++) {
        g_autoptr(GPtrArray) affected = names[doubt];
        g_autofree char *list = batch_list_names(affected);
        if (affected->len && doubts[doubt].refuses)
            batch_request_refuse(batch, true, "%s: %s.", doubts[doubt].text, list);
        else if (affected->len)
            batch_request_warn(batch, "%s: %s.", doubts[doubt].text, list);
    }
}

static void warn_of_pending_helm(BatchRequest *batch, const Release *release)
{
    const HelmRevision *newest = release_newest_helm_revision(release);
    if (newest && g_str_has_prefix(newest->status, "pending-"))
        batch_request_warn(batch, "Helm may still be at work: v%d is %s.", newest->number,
                           newest->status);
}

void release_rollback_choose(BatchRequest *batch, const Release *release)
{
    g_autoptr(GPtrArray) members = release_members(release);
    g_autoptr(GPtrArray) versions = release_versions(release);
    const ReleaseVersion *good = release_last_good(versions);
    batch->title = g_strdup_printf("Roll back release/%s%s%s", release->ref.name,
                                   good ? " to " : "", good ? good->label : "");
    if (!good) {
        batch_request_refuse(batch, false, "%s",
                             versions->len < 2
                                 ? "No earlier version of it is known."
                                 : "Each earlier version failed or was backed out of. To go to one "
                                   "even so, roll its workloads back by name.");
        return;
    }
    warn_of_pending_helm(batch, release);
    unrestored_warn(batch, release, members, good);
    add_members(batch, members, versions, good);
    if (!batch->targets->len)
        batch_request_refuse(batch, false, "No workload of it is known to differ from %s.",
                             good->label);
}
