/* A release's versions, and what each member ran in them. */
#include <string.h>

#include "model/groups/group_private.h"
#include "model/history/revision_result.h"
#include "model/types/commit.h"
#include "model/workload/app_version.h"
#include "model/workload/release_marks.h"

enum {
    MOST_VERSIONS = 32,
    ONE_DEPLOY_GAP = 30, /* Writes that are more seconds apart belong to different deploys. */
};

typedef struct {
    const Workload *member;
    const RevisionRecord *record;
} Rollout;

static const GPtrArray *records_of(const Workload *member)
{
    return member->kind->runs_jobs ? NULL : member->edited->object->history->records;
}

static void version_free(gpointer data)
{
    ReleaseVersion *version = data;
    g_free(version->commit);
    g_free(version->label);
    g_hash_table_unref(version->made);
    g_free(version);
}

static ReleaseVersion *add_version(GPtrArray *versions, Time time)
{
    ReleaseVersion *previous = each_last(versions), *version = g_new0(ReleaseVersion, 1);
    if (previous)
        previous->until = time;
    version->time = time;
    version->made = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(versions, version);
    return version;
}

/* The Helm version that made `record`. An estimated time leaves a record without Helm's number. */
static ReleaseVersion *helm_version_of(const GPtrArray *versions, const Workload *member,
                                       const RevisionRecord *record)
{
    if (!release_made_revision(member, record))
        return NULL;
    EACH_REVERSED (ReleaseVersion, version, versions)
        if (record->helm_revision ? version->number == record->helm_revision
                                  : version->time <= record->time)
            return record->helm_revision || !g_hash_table_contains(version->made, member) ? version
                                                                                          : NULL;
    return NULL;
}

static void add_helm_versions(GPtrArray *versions, const GPtrArray *helm_revisions,
                              const GPtrArray *members)
{
    EACH (const HelmRevision, helm_revision, helm_revisions) {
        if (helm_revision_index + MOST_VERSIONS < helm_revisions->len)
            continue;
        ReleaseVersion *version = add_version(versions, helm_revision->meta.created);
        version->number = helm_revision->number;
        version->status = helm_revision->status;
    }
    EACH (Workload, member, members) {
        EACH (RevisionRecord, record, records_of(member)) {
            ReleaseVersion *version = helm_version_of(versions, member, record);
            if (version)
                g_hash_table_insert(version->made, member, record);
        }
    }
}

static int by_time(gconstpointer one, gconstpointer other)
{
    const Rollout *a = one, *b = other;
    if (a->record->time != b->record->time)
        return a->record->time < b->record->time ? -1 : 1;
    int order = a->record->number - b->record->number;
    return order ? order : strcmp(a->member->uid, b->member->uid);
}

/* Counts revisions of unknown authors too, since a later deploy erases an earlier one's name. */
static GArray *rollouts_by_tool(const GPtrArray *members)
{
    GArray *rollouts = g_array_new(FALSE, FALSE, sizeof(Rollout));
    EACH (const Workload, member, members)
        EACH (const RevisionRecord, record, records_of(member))
            if (release_made_revision(member, record) ||
                g_str_equal(record->author.actor, ACTOR_UNKNOWN))
                g_array_append_vals(rollouts, &(Rollout){member, record}, 1);
    g_array_sort(rollouts, by_time);
    return rollouts;
}

static Time gap_before(const Rollout *rollouts, guint index)
{
    return rollouts[index].record->time - rollouts[index - 1].record->time;
}

/* Where the deploy that begins at `start` ends. A deploy rolls each member at most once, so there
 * is a boundary before any repeat: at the longest pause since that member's first rollout. */
static guint end_of_deploy(const Rollout *rollouts, guint count, guint start)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = start; i < count; i++) {
        const Rollout *first = g_hash_table_lookup(seen, rollouts[i].member);
        if (i > start && gap_before(rollouts, i) > ONE_DEPLOY_GAP)
            return i;
        if (first) {
            guint end = i;
            for (guint j = i; rollouts + j > first; j--)
                end = gap_before(rollouts, j) > gap_before(rollouts, end) ? j : end;
            return end;
        }
        g_hash_table_insert(seen, (gpointer)rollouts[i].member, (gpointer)&rollouts[i]);
    }
    return count;
}

static void add_inferred_versions(GPtrArray *versions, const GPtrArray *members)
{
    g_autoptr(GArray) all = rollouts_by_tool(members);
    const Rollout *rollouts = (const Rollout *)(void *)all->data;
    for (guint i = 0; i < all->len;) {
        ReleaseVersion *version = add_version(versions, rollouts[i].record->time);
        for (guint end = end_of_deploy(rollouts, all->len, i); i < end; i++)
            g_hash_table_insert(version->made, (gpointer)rollouts[i].member,
                                (gpointer)rollouts[i].record);
    }
    if (versions->len > MOST_VERSIONS)
        g_ptr_array_remove_range(versions, 0, versions->len - MOST_VERSIONS);
}

/* The commit that all the revisions of `version` which name one agree on, or NULL. */
static char *agreed_commit(const ReleaseVersion *version)
{
    g_autofree char *agreed = NULL;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, version->made);
    for (gpointer member, record; g_hash_table_iter_next(&iterator, &member, &record);) {
        g_autofree char *commit = record == ((Workload *)member)->last_change
                                      ? workload_commit(member)
                                      : template_commit(((RevisionRecord *)record)->template);
        if (commit && agreed && !g_str_equal(commit, agreed))
            return NULL;
        if (!agreed)
            agreed = g_steal_pointer(&commit);
    }
    return g_steal_pointer(&agreed);
}

/* The commit of the sync that was under way when `version` began, or NULL. */
static char *synced_commit(const GitOpsObject *gitops, const ReleaseVersion *version)
{
    enum { CLOCK_SLACK = 2, LONGEST_SYNC = 10 * MINUTE };
    const GitOpsSync *found = NULL;
    for (guint i = 0; gitops && i < gitops->syncs->len; i++) {
        const GitOpsSync *sync = &g_array_index(gitops->syncs, GitOpsSync, i);
        if (sync->time <= version->time + CLOCK_SLACK &&
            sync->time > version->time - LONGEST_SYNC &&
            (!found || ABS(sync->time - version->time) <= ABS(found->time - version->time)))
            found = sync;
    }
    return found ? g_strdup(found->commit) : NULL;
}

static char *label_of(const ReleaseVersion *version)
{
    if (version->number)
        return g_strdup_printf("v%d", version->number);
    if (version->commit)
        return g_strndup(version->commit, COMMIT_SHORT);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(version->time);
    return time ? g_date_time_format(time, "%F %T UTC") : g_strdup("?");
}

/* Whether the member's pods show that this revision was bad. Today's template is bad only if the
 * trouble began with it: a lost node fails a good revision too. */
static bool was_bad(const Workload *member, MemberRevision ran)
{
    if (!ran.record)
        return false;
    if (!ran.differs) {
        int broken_by = workload_private(member)->membership->broken_by;
        return broken_by > 1 && ran.record->number >= broken_by;
    }
    RevisionResult result = revision_result(member, member->edited, ran.record);
    return result == RESULT_INCOMPLETE || result == RESULT_BACKED_OUT;
}

static bool is_good(const GPtrArray *versions, const ReleaseVersion *version,
                    const GPtrArray *members)
{
    if (version->status && !text_among(version->status, "deployed superseded"))
        return false;
    EACH (const Workload, member, members)
        if (was_bad(member, release_member_revision(versions, version, member)))
            return false;
    return true;
}

GPtrArray *release_versions(const Release *release)
{
    GPtrArray *versions = g_ptr_array_new_with_free_func(version_free);
    g_autoptr(GPtrArray) members = release_members(release);
    g_autoptr(GPtrArray) helm_revisions = release_helm_revisions(release);
    if (helm_revisions->len)
        add_helm_versions(versions, helm_revisions, members);
    else
        add_inferred_versions(versions, members);
    EACH (ReleaseVersion, version, versions) {
        version->commit = synced_commit(release_gitops(release), version);
        version->commit = version->commit ? version->commit : agreed_commit(version);
        version->label = label_of(version);
        version->good = is_good(versions, version, members);
    }
    return versions;
}

const ReleaseVersion *release_last_good(const GPtrArray *versions)
{
    EACH_REVERSED (const ReleaseVersion, version, versions)
        if (version->good && version != each_last(versions))
            return version;
    return NULL;
}

/* The number of the first revision that a version after `version` gave the member, or G_MAXINT. */
static int first_later_revision(const GPtrArray *versions, const ReleaseVersion *version,
                                const Workload *member)
{
    int first = G_MAXINT;
    EACH_REVERSED (const ReleaseVersion, later, versions) {
        if (later == version)
            break;
        const RevisionRecord *record = g_hash_table_lookup(later->made, member);
        first = record ? MIN(first, record->number) : first;
    }
    return first;
}

MemberRevision release_member_revision(const GPtrArray *versions, const ReleaseVersion *version,
                                       const Workload *member)
{
    int limit = first_later_revision(versions, version, member);
    const RevisionRecord *own = g_hash_table_lookup(version->made, member), *next = NULL;
    MemberRevision ran = {0};
    EACH (const RevisionRecord, record, records_of(member)) {
        bool in_time = record == own || !version->until || record->time < version->until ||
                       (record->helm_revision && record->helm_revision <= version->number);
        if (record->number >= limit || (!in_time && (!own || record->number > own->number))) {
            next = record;
            break;
        }
        ran.record = record;
    }
    if (!ran.record) {
        ran.created_later =
            (next && next->number == 1) ||
            (version->until && member->edited->object->meta.created >= version->until);
        ran.certain = ran.created_later || member->kind->runs_jobs;
        return ran;
    }
    ran.certain = (ran.record == own || !ran.record->time_estimated || !next) &&
                  (!next || next->number == ran.record->number + 1);
    ran.differs = !template_equal_but_stamps(
        ran.record->template, member->edited->template_source->template, workload_actors(member));
    return ran;
}
