/* The part of config.h that reads Helm's releases, from their Secrets' labels. */
#include "model/objects/config_object.h"

#include "model/objects/managed_fields.h"
#include "model/store/store.h"
#include "util/each.h"
#include "util/intern.h"
#include "util/json_path.h"

static void release_clear(gpointer data)
{
    Release *release = data;
    shared_unref(release->name);
    shared_unref(release->status);
    shared_unref(release->writer);
    g_free(release->error);
}

bool release_is(const Object *secret)
{
    return secret->clear == release_clear;
}

Release *release_read(json_object *cleaned)
{
    json_object *labels = lookup(cleaned, "metadata.labels");
    const char *name = lookup_text(labels, "name"), *secret = lookup_text(cleaned, "metadata.name");
    if (!name || !secret || !g_str_has_prefix(secret, "sh.helm.release.v1.") ||
        !lookup_text(labels, "status"))
        return NULL;
    char *place = place_of(PLACE_RELEASE, lookup_text(cleaned, "metadata.namespace"), name);
    Release *release = object_new(sizeof *release, cleaned, place, release_clear);
    release->name = shared_new(name);
    release->number = lookup_int(labels, "version");
    release->status = lookup_shared(labels, "status");
    release->written = managers_last_write(cleaned, false);
    release->writer =
        lookup_shared(lookup_item(lookup(cleaned, "metadata.managedFields"), 0), "manager");
    release->was_deployed = g_str_equal(release->status, "deployed");
    return release;
}

bool release_may_be_by(const Release *release, const Actors *actors, const char *id)
{
    return actors_run_helm(actors, id) || !g_strcmp0(release->writer, id);
}

Entry *release_entry(const Release *release, Time time, Certainty certainty)
{
    static const struct {
        const char *status;
        const char *words;
    } phrases[] = {{"pending-install", "install begins"},
                   {"pending-upgrade", "upgrade begins"},
                   {"pending-rollback", "rollback begins"},
                   {"superseded", "made, and since superseded"}};
    const char *words = release->status;
    for (guint i = 0; i < G_N_ELEMENTS(phrases); i++)
        if (g_str_equal(release->status, phrases[i].status))
            words = phrases[i].words;
    return entry_new(ENTRY_HELM, time, (Author){"helm", certainty},
                     g_strdup_printf("release %s v%d: %s", release->name, release->number, words));
}

void release_update(const Update *update)
{
    const Release *before = (Release *)update->before;
    Release *after = (Release *)update->after;
    if (!after)
        return;
    after->was_deployed |= before && before->was_deployed;
    if (before && before->status == after->status) {
        after->error = g_strdup(before->error);
        after->asked = before->asked;
        return;
    }
    bool merely_replaced = before && text_among(before->status, "deployed failed") &&
                           g_str_equal(after->status, "superseded");
    if (update->initial || merely_replaced)
        return;
    g_autoptr(Entry) entry = update->watched
                                 ? release_entry(after, update->time, CERTAINTY_SEEN)
                                 : release_entry(after, after->object.created, CERTAINTY_REBUILT);
    store_tell(update->store, update->after, entry);
}

const Release *release_at(const GPtrArray *releases, Time time, int after)
{
    const Release *found = NULL;
    EACH (const Release, release, releases) {
        if (release->object.created > time ||
            (found && release->object.created < found->object.created))
            continue;
        bool tied = found && release->object.created == found->object.created;
        if (!tied ||
            (found->number <= after ? release->number > found->number
                                    : release->number > after && release->number < found->number))
            found = release;
    }
    return found;
}
