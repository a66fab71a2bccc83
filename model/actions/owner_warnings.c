#include "model/actions/owner_warnings.h"

static const char *label(PlanBuilder *builder, const char *key)
{
    return lookup_key(builder->raw, "metadata.labels", key);
}

static const char *annotation(PlanBuilder *builder, const char *key)
{
    return lookup_key(builder->raw, "metadata.annotations", key);
}

static const char *word(PlanBuilder *builder, const char *raw)
{
    return context_word(&builder->words, plan_clean_text(builder, raw));
}

/* " --context prod -n shop". They go last, so that the command reads as its manual has it. */
static const char *connection(PlanBuilder *builder, const char *context_flag, const char *namespace)
{
    const char *context = builder->words.options->context;
    GString *flags = g_string_new(NULL);
    if (context)
        g_string_printf(flags, " %s %s", context_flag, word(builder, context));
    g_string_append_printf(flags, " -n %s",
                           word(builder, namespace ? namespace : builder->workload->namespace));
    return context_keep(&builder->words, g_string_free(flags, FALSE));
}

static void add_gitops(GPtrArray *found, const Actors *actors, Fingerprint by, const char *text)
{
    const Actor *actor = text ? actors_match(actors, by, text) : NULL;
    if (actor && actor->role == ROLE_GITOPS && !g_ptr_array_find(found, actor->id, NULL))
        g_ptr_array_add(found, (char *)actor->id);
}

/* The interned ids of the GitOps controllers that have written or marked the object. */
static GPtrArray *gitops_actors(PlanBuilder *builder, bool argocd_marks_count)
{
    const Actors *actors = builder->words.options->actors;
    GPtrArray *found = g_ptr_array_new();
    EACH_MEMBER (mark, lookup(builder->raw, "metadata.labels"))
        add_gitops(found, actors, BY_MARK, member_key(mark));
    EACH_MEMBER (mark, lookup(builder->raw, "metadata.annotations"))
        add_gitops(found, actors, BY_MARK, member_key(mark));
    if (!argocd_marks_count)
        g_ptr_array_remove(found, (char *)g_intern_string("argocd"));
    EACH_ITEM (entry, lookup(builder->raw, "metadata.managedFields"))
        add_gitops(found, actors, BY_MANAGER, lookup_text(entry, "manager"));
    return found;
}

/* Before 3.0 Argo CD's mark was a label, by default one that charts set too. */
static char *argocd_application(PlanBuilder *builder)
{
    const char *tracking = annotation(builder, ARGOCD_TRACKING_ID);
    if (tracking)
        return g_strndup(tracking, strcspn(tracking, ":"));
    const char *instance = label(builder, "argocd.argoproj.io/instance");
    return g_strdup(instance ? instance : label(builder, "app.kubernetes.io/instance"));
}

/* The Application is not read, so whether an ApplicationSet made it is not known. */
static bool warn_of_argocd(PlanBuilder *builder)
{
    g_autofree char *application = argocd_application(builder);
    if (!application)
        return false;
    /* One outside Argo CD's own namespace is marked NAMESPACE_NAME. */
    const char *name = word(builder, g_strdelimit(application, "_", '/'));
    plan_warn(builder,
              "Argo CD owns it, so this may be undone, within seconds if it self-heals. To make "
              "it last, change Git, or first run `argocd app set %s --sync-policy none`. If an "
              "ApplicationSet made the Application, it undoes that too, unless its "
              "ignoreApplicationDifferences lists /spec/syncPolicy.",
              name);
    return true;
}

static bool warn_of_flux(PlanBuilder *builder, const char *group, const char *kind)
{
    g_autofree char *name_key = g_strconcat(group, "/name", NULL);
    g_autofree char *namespace_key = g_strconcat(group, "/namespace", NULL);
    const char *name = label(builder, name_key);
    const char *namespace = label(builder, namespace_key);
    if (!name)
        return false;

    plan_warn(builder,
              "Flux owns it, so this may be undone when it next reconciles. To make it last, "
              "change Git, or first run `flux suspend %s %s%s`.",
              kind, word(builder, name), connection(builder, "--context", namespace));
    return true;
}

/* The first rollout after `from` that changed more than stamps. NULL if there is none, or if it may
 * be one that is missing from the history. */
static const RevisionRecord *next_change(const History *history, const RevisionRecord *from,
                                         const Actors *actors)
{
    const RevisionRecord *next = history_record(history, from->number + 1);
    while (next && template_equal_but_stamps(next->template, from->template, actors))
        next = history_record(history, next->number + 1);
    return next;
}

/* Whether a release was complete before `change`. Without a sure date, none is known to be. */
static bool precedes(const HelmRevision *helm_revision, const RevisionRecord *change)
{
    if (!change || !text_among(helm_revision->status, "deployed superseded"))
        return false;
    if (change->helm_revision)
        return helm_revision->number < change->helm_revision;
    return !change->time_estimated && helm_revision->written < change->time &&
           !text_among(change->author.actor, "helm " ACTOR_UNKNOWN);
}

/* Helm's number for the last release that had a revision's template. The one that brought it would
 * also take back whatever the chart has changed elsewhere since. */
static int release_behind(const PlanBuilder *builder, int revision)
{
    const Workload *workload = builder->workload;
    const Actors *actors = builder->words.options->actors;
    const History *history = workload->edited->object->history;
    const RevisionRecord *target = history_record(history, revision);

    EACH_REVERSED (RevisionRecord, record, target ? history->records : NULL) {
        if (record->number > revision || !record->helm_revision ||
            !template_equal_but_stamps(record->template, target->template, actors))
            continue;
        const RevisionRecord *change = next_change(history, record, actors);
        EACH_REVERSED (HelmRevision, helm_revision, workload->helm_revisions) {
            if (helm_revision->number == record->helm_revision ||
                (helm_revision->number > record->helm_revision && precedes(helm_revision, change)))
                return helm_revision->number;
        }
    }
    return 0;
}

/* The release before the one that replaced a revision, or 0. Helm keeps only ten, so the one that
 * brought the revision may be gone, and with it the proof that the template was Helm's. */
static int release_before_change(const PlanBuilder *builder, int revision)
{
    const History *history = builder->workload->edited->object->history;
    const RevisionRecord *target = history_record(history, revision);
    const RevisionRecord *change =
        target ? next_change(history, target, builder->words.options->actors) : NULL;
    EACH_REVERSED (HelmRevision, helm_revision, builder->workload->helm_revisions) {
        if (precedes(helm_revision, change))
            return helm_revision->number;
    }
    return 0;
}

static const char *helm_cure(PlanBuilder *builder, const char *name)
{
    const char *flags = connection(builder, "--kube-context",
                                   annotation(builder, "meta.helm.sh/release-namespace"));
    int revision = builder->preview->revision;
    int sure = release_behind(builder, revision);
    int number = sure ? sure : release_before_change(builder, revision);
    if (!number)
        return context_keep(&builder->words,
                            g_strdup_printf("Which of Helm's revisions had this template is not "
                                            "known: see `helm history %s%s`.",
                                            name, flags));
    return context_keep(
        &builder->words,
        g_strdup_printf("To make it last, take the whole release back instead: `helm rollback %s "
                        "%d%s`.%s",
                        name, number, flags,
                        sure ? ""
                             : " That restores the chart's template, not edits made by hand."));
}

static void warn_of_helm(PlanBuilder *builder)
{
    const char *release = annotation(builder, "meta.helm.sh/release-name");
    if (!release)
        return;
    const char *name = word(builder, release);
    plan_warn(builder, "Helm release %s owns it, so this may be undone by its next upgrade. %s",
              name,
              builder->preview->type == ACTION_ROLLBACK
                  ? helm_cure(builder, name)
                  : "It survives one without --force, unless the chart sets this field.");
}

void owners_warn(PlanBuilder *builder)
{
    json_object *owner = object_owner(builder->raw);
    if (owner)
        plan_warn(builder, "%s %s controls it, so this may be undone.",
                  plan_clean_text(builder, lookup_text(owner, "kind")),
                  plan_clean_text(builder, lookup_text(owner, "name")));

    bool copied = workload_object_tracking_is_foreign(builder->plan->object,
                                                      annotation(builder, ARGOCD_TRACKING_ID));
    bool kustomized = warn_of_flux(builder, "kustomize.toolkit.fluxcd.io", "kustomization");
    bool released = warn_of_flux(builder, "helm.toolkit.fluxcd.io", "helmrelease");
    g_autoptr(GPtrArray) gitops = gitops_actors(builder, !copied);
    EACH (const char, id, gitops) {
        if (g_str_equal(id, "flux") && (kustomized || released))
            continue;
        if (g_str_equal(id, "argocd") && !copied && warn_of_argocd(builder))
            continue;
        plan_warn(builder,
                  "%s keeps it as Git has it, so this may be undone. To make it last, change Git, "
                  "or first suspend the sync.",
                  id);
    }

    /* Flux would answer a `helm rollback` of its release with an upgrade. */
    if (!released)
        warn_of_helm(builder);
}
