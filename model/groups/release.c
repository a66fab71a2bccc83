#include "model/groups/release.h"

#include "model/groups/group_private.h"

const Release *workload_release(const Workload *workload)
{
    const Membership *membership = workload_private(workload)->membership;
    return membership && membership->release ? &membership->release->release : NULL;
}

GPtrArray *release_members(const Release *release)
{
    GPtrArray *members = g_ptr_array_sized_new(release->size);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, release_group(release)->members);
    for (gpointer member; g_hash_table_iter_next(&iterator, &member, NULL);)
        if (workload_has_row(member))
            g_ptr_array_add(members, member);
    g_ptr_array_sort(members, workload_compare);
    return members;
}

const Incident *release_incident(const Release *release)
{
    const Group *group = release_group(release);
    return group->standing ? &group->incident : NULL;
}

bool release_has_name(const Release *release, const char *name)
{
    return g_str_equal(name, release->ref.name) || !g_strcmp0(name, release->ref.helm_name);
}

static const GPtrArray *stored_helm_revisions(const Release *release)
{
    const ReleaseRef *ref = &release->ref;
    return ref->helm_name ? store_read(release_group(release)->store, NULL, INDEX_RELEASE,
                                       ref->helm_namespace, ref->helm_name)
                          : NULL;
}

GPtrArray *release_helm_revisions(const Release *release)
{
    GPtrArray *sorted = g_ptr_array_new();
    EACH (HelmRevision, helm_revision, stored_helm_revisions(release))
        g_ptr_array_add(sorted, helm_revision);
    g_ptr_array_sort(sorted, helm_revision_compare);
    return sorted;
}

const HelmRevision *release_newest_helm_revision(const Release *release)
{
    const HelmRevision *newest = NULL;
    EACH (const HelmRevision, helm_revision, stored_helm_revisions(release))
        if (!newest || helm_revision->number > newest->number)
            newest = helm_revision;
    return newest;
}

char *release_failure(const Release *release, Time *since)
{
    const HelmRevision *newest = release_newest_helm_revision(release);
    /* Waits for the error, so that the incident is announced with it. */
    if (!newest || !g_str_equal(newest->status, "failed") || !newest->error)
        return NULL;
    if (since)
        *since = newest->meta.created;
    DigestAliases *aliases = digest_aliases_new();
    char *error = digest_aliases_show(aliases, newest->error, NULL);
    digest_aliases_free(aliases);
    return error;
}
