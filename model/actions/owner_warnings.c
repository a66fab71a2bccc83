#include "model/actions/owner_warnings.h"

static const char *label(Draft *draft, const char *key)
{
    return lookup_key(draft->raw, "metadata.labels", key);
}

static const char *annotation(Draft *draft, const char *key)
{
    return lookup_key(draft->raw, "metadata.annotations", key);
}

static const char *word(Draft *draft, const char *raw)
{
    return inquiry_word(&draft->words, draft_clean(draft, raw));
}

/* " --context prod -n shop". They go last, so that the command reads as its manual has it. */
static const char *connection(Draft *draft, const char *context_flag, const char *namespace)
{
    const char *context = draft->words.options->context;
    GString *flags = g_string_new(NULL);
    if (context)
        g_string_printf(flags, " %s %s", context_flag, word(draft, context));
    g_string_append_printf(flags, " -n %s",
                           word(draft, namespace ? namespace : draft->workload->namespace));
    return inquiry_keep(&draft->words, g_string_free(flags, FALSE));
}

static void add_gitops(GPtrArray *found, const Actors *actors, Fingerprint by, const char *text)
{
    const Actor *actor = text ? actors_match(actors, by, text) : NULL;
    if (actor && actor->role == ROLE_GITOPS && !g_ptr_array_find(found, actor->id, NULL))
        g_ptr_array_add(found, (char *)actor->id);
}

/* The interned ids of the GitOps controllers that have written or marked the object. */
static GPtrArray *gitops_actors(Draft *draft, bool argocd_marks_count)
{
    const Actors *actors = draft->words.options->actors;
    GPtrArray *found = g_ptr_array_new();
    EACH_MEMBER (mark, lookup(draft->raw, "metadata.labels"))
        add_gitops(found, actors, BY_MARK, member_key(mark));
    EACH_MEMBER (mark, lookup(draft->raw, "metadata.annotations"))
        add_gitops(found, actors, BY_MARK, member_key(mark));
    if (!argocd_marks_count)
        g_ptr_array_remove(found, (char *)g_intern_string("argocd"));
    EACH_ITEM (entry, lookup(draft->raw, "metadata.managedFields"))
        add_gitops(found, actors, BY_MANAGER, lookup_text(entry, "manager"));
    return found;
}

/* Before 3.0 Argo CD's mark was a label, by default one that charts set too. */
static char *argocd_application(Draft *draft)
{
    const char *tracking = annotation(draft, ARGOCD_TRACKING_ID);
    if (tracking)
        return g_strndup(tracking, strcspn(tracking, ":"));
    const char *instance = label(draft, "argocd.argoproj.io/instance");
    return g_strdup(instance ? instance : label(draft, "app.kubernetes.io/instance"));
}

/* The Application is not read, so whether an ApplicationSet made it is not known. */
static bool warn_of_argocd(Draft *draft)
{
    g_autofree char *application = argocd_application(draft);
    if (!application)
        return false;
    /* One outside Argo CD's own namespace is marked NAMESPACE_NAME. */
    const char *name = word(draft, g_strdelimit(application, "_", '/'));
    draft_warn(draft,
               "Argo CD owns it, so this may be undone, within seconds if it self-heals. To make "
               "it last, change Git, or first run `argocd app set %s --sync-policy none`. If an "
               "ApplicationSet made the Application, it undoes that too, unless its "
               "ignoreApplicationDifferences lists /spec/syncPolicy.",
               name);
    return true;
}

static bool warn_of_flux(Draft *draft, const char *group, const char *kind)
{
    g_autofree char *name_key = g_strconcat(group, "/name", NULL);
    g_autofree char *namespace_key = g_strconcat(group, "/namespace", NULL);
    const char *name = label(draft, name_key);
    const char *namespace = label(draft, namespace_key);
    if (!name)
        return false;

    draft_warn(draft,
               "Flux owns it, so this may be undone when it next reconciles. To make it last, "
               "change Git, or first run `flux suspend %s %s%s`.",
               kind, word(draft, name), connection(draft, "--context", namespace));
    return true;
}

/* The first rollout after `from` that changed more than stamps. NULL if there is none, or if it may
 * be one that is missing from the history. */
static const Rollout *next_change(const History *history, const Rollout *from, const Actors *actors)
{
    const Rollout *next = history_rollout(history, from->number + 1);
    while (next && template_equal_but_stamps(next->template, from->template, actors))
        next = history_rollout(history, next->number + 1);
    return next;
}

/* Whether a release was complete before `change`. Without a sure date, none is known to be. */
static bool precedes(const Release *release, const Rollout *change)
{
    if (!change || !text_among(release->status, "deployed superseded"))
        return false;
    if (change->release)
        return release->number < change->release;
    return !change->time_estimated && release->written < change->time &&
           !text_among(change->author.actor, "helm " ACTOR_UNKNOWN);
}

/* Helm's number for the last release that had a revision's template. The one that brought it would
 * also take back whatever the chart has changed elsewhere since. */
static int release_behind(const Draft *draft, int revision)
{
    const Workload *workload = draft->workload;
    const Actors *actors = draft->words.options->actors;
    const History *history = workload->edited->controller->history;
    const Rollout *target = history_rollout(history, revision);

    EACH_REVERSED (Rollout, rollout, target ? history->rollouts : NULL) {
        if (rollout->number > revision || !rollout->release ||
            !template_equal_but_stamps(rollout->template, target->template, actors))
            continue;
        const Rollout *change = next_change(history, rollout, actors);
        EACH_REVERSED (Release, release, workload->releases) {
            if (release->number == rollout->release ||
                (release->number > rollout->release && precedes(release, change)))
                return release->number;
        }
    }
    return 0;
}

/* The release before the one that replaced a revision, or 0. Helm keeps only ten, so the one that
 * brought the revision may be gone, and with it the proof that the template was Helm's. */
static int release_before_change(const Draft *draft, int revision)
{
    const History *history = draft->workload->edited->controller->history;
    const Rollout *target = history_rollout(history, revision);
    const Rollout *change =
        target ? next_change(history, target, draft->words.options->actors) : NULL;
    EACH_REVERSED (Release, release, draft->workload->releases) {
        if (precedes(release, change))
            return release->number;
    }
    return 0;
}

static const char *helm_cure(Draft *draft, const char *name)
{
    const char *flags =
        connection(draft, "--kube-context", annotation(draft, "meta.helm.sh/release-namespace"));
    int revision = draft->preview->revision;
    int sure = release_behind(draft, revision);
    int number = sure ? sure : release_before_change(draft, revision);
    if (!number)
        return inquiry_keep(&draft->words,
                            g_strdup_printf("Which of Helm's revisions had this template is not "
                                            "known: see `helm history %s%s`.",
                                            name, flags));
    return inquiry_keep(
        &draft->words,
        g_strdup_printf("To make it last, take the whole release back instead: `helm rollback %s "
                        "%d%s`.%s",
                        name, number, flags,
                        sure ? ""
                             : " That restores the chart's template, not edits made by hand."));
}

static void warn_of_helm(Draft *draft)
{
    const char *release = annotation(draft, "meta.helm.sh/release-name");
    if (!release)
        return;
    const char *name = word(draft, release);
    draft_warn(draft, "Helm release %s owns it, so this may be undone by its next upgrade. %s",
               name,
               draft->preview->type == ACTION_ROLLBACK
                   ? helm_cure(draft, name)
                   : "It survives one without --force, unless the chart sets this field.");
}

void owners_warn(Draft *draft)
{
    json_object *owner = object_owner(draft->raw);
    if (owner)
        draft_warn(draft, "%s %s controls it, so this may be undone.",
                   draft_clean(draft, lookup_text(owner, "kind")),
                   draft_clean(draft, lookup_text(owner, "name")));

    bool copied =
        controller_tracking_is_foreign(draft->plan->object, annotation(draft, ARGOCD_TRACKING_ID));
    bool kustomized = warn_of_flux(draft, "kustomize.toolkit.fluxcd.io", "kustomization");
    bool released = warn_of_flux(draft, "helm.toolkit.fluxcd.io", "helmrelease");
    g_autoptr(GPtrArray) gitops = gitops_actors(draft, !copied);
    EACH (const char, id, gitops) {
        if (g_str_equal(id, "flux") && (kustomized || released))
            continue;
        if (g_str_equal(id, "argocd") && !copied && warn_of_argocd(draft))
            continue;
        draft_warn(draft,
                   "%s keeps it as Git has it, so this may be undone. To make it last, change Git, "
                   "or first suspend the sync.",
                   id);
    }

    /* Flux would answer a `helm rollback` of its release with an upgrade. */
    if (!released)
        warn_of_helm(draft);
}
