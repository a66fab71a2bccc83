#include "model/actions/owners.h"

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

static bool written_by(Draft *draft, const char *actor)
{
    EACH_ITEM (entry, lookup(draft->raw, "metadata.managedFields")) {
        const char *name = lookup_text(entry, "manager");
        const Actor *manager =
            name ? actors_match(draft->words.options->actors, BY_MANAGER, name) : NULL;
        if (manager && g_str_equal(manager->id, actor))
            return true;
    }
    return false;
}

/* Before 3.0 Argo CD's mark was a label that charts set too, so that alone proves nothing. */
static char *argocd_application(Draft *draft)
{
    const char *tracking = annotation(draft, "argocd.argoproj.io/tracking-id");
    if (tracking)
        return g_strndup(tracking, strcspn(tracking, ":"));
    return written_by(draft, "argocd") ? g_strdup(label(draft, "app.kubernetes.io/instance"))
                                       : NULL;
}

static void warn_of_argocd(Draft *draft)
{
    g_autofree char *application = argocd_application(draft);
    if (!application)
        return;
    /* One outside Argo CD's own namespace is marked NAMESPACE_NAME. */
    const char *name = word(draft, g_strdelimit(application, "_", '/'));
    draft_warn(draft,
               "Argo CD owns it and may undo this, within seconds if it self-heals. To make it "
               "last, change Git, or first run `argocd app set %s --sync-policy none`.",
               name);
}

static bool warn_of_flux(Draft *draft, const char *group, const char *kind)
{
    g_autofree char *name_key = g_strconcat(group, "/name", NULL);
    g_autofree char *namespace_key = g_strconcat(group, "/namespace", NULL);
    const char *name = label(draft, name_key);
    const char *namespace = label(draft, namespace_key);
    if (!name)
        return false;

    const char *context = draft->words.options->context;
    draft_warn(draft,
               "Flux owns it and may undo this when it next reconciles. To make it last, change "
               "Git, or first run `flux%s%s -n %s suspend %s %s`.",
               context ? " --context " : "", context ? word(draft, context) : "",
               word(draft, namespace ? namespace : draft->workload->namespace), kind,
               word(draft, name));
    return true;
}

/* Helm's number for the release that brought a revision, which restarts since have not changed. */
static int release_behind(const Draft *draft, int revision)
{
    const Workload *workload = draft->workload;
    const History *history = workload->edited->controller->history;
    const Rollout *target = history_rollout(history, revision);
    if (!target)
        return 0;

    EACH_REVERSED (Rollout, rollout, history->rollouts) {
        if (rollout->number > revision ||
            !template_equal_but_stamps(rollout->template, target->template,
                                       draft->words.options->actors))
            continue;
        EACH (Release, release, workload->releases) {
            if (release->number == rollout->release)
                return release->number;
        }
    }
    return 0;
}

static void warn_of_helm(Draft *draft)
{
    const char *release = annotation(draft, "meta.helm.sh/release-name");
    if (!release)
        return;
    const char *name = word(draft, release);
    const char *helm = inquiry_command(&draft->words, "helm");
    if (draft->preview->type != ACTION_ROLLBACK) {
        draft_warn(draft, "Helm release %s owns it, and its next upgrade may undo this.", name);
        return;
    }

    int number = release_behind(draft, draft->preview->revision);
    if (number)
        draft_warn(draft,
                   "Helm release %s owns it, and its next upgrade may undo this. To make it last, "
                   "take the whole release back instead: `%s rollback %s %d`.",
                   name, helm, name, number);
    else
        draft_warn(draft,
                   "Helm release %s owns it, and its next upgrade may undo this. Which of Helm's "
                   "revisions had this template is not known: see `%s history %s`.",
                   name, helm, name);
}

void owners_warn(Draft *draft)
{
    json_object *owner = object_owner(draft->raw);
    if (owner)
        draft_warn(draft, "%s %s controls it, and may undo this.",
                   draft_clean(draft, lookup_text(owner, "kind")),
                   draft_clean(draft, lookup_text(owner, "name")));

    warn_of_argocd(draft);
    warn_of_flux(draft, "kustomize.toolkit.fluxcd.io", "kustomization");
    /* Flux would answer a `helm rollback` of its release with an upgrade. */
    if (!warn_of_flux(draft, "helm.toolkit.fluxcd.io", "helmrelease"))
        warn_of_helm(draft);
}
