/* Rules for Secrets and ConfigMaps that changed while the pods kept the old values. */
#include <string.h>

#include "model/history/trigger.h"
#include "model/objects/event.h"
#include "model/objects/event_class.h"
#include "model/rules/rules.h"
#include "model/workload/workload_private.h"

/* A pod reports a missing Secret until the kubelet retries, within this many seconds. */
enum { KUBELET_RETRIES_WITHIN = 15 };

/* Reloader's lists hold names or regular expressions, separated by commas. */
static bool is_listed(const ConfigObject *config, const char *list)
{
    g_auto(GStrv) items = g_strsplit(list ? list : "", ",", -1);
    for (char **item = items; *item; item++) {
        g_autofree char *pattern = g_strconcat("^", g_strstrip(*item), "$", NULL);
        if (g_str_equal(*item, config->meta.name) ||
            (strpbrk(*item, "*+?[(") && g_regex_match_simple(pattern, config->meta.name, 0, 0)))
            return true;
    }
    return false;
}

static bool annotation_is_true(const ConfigObject *config, const char *key)
{
    return !g_strcmp0(fields_get(config->annotations, key), "true");
}

static bool reloader_skips(const WorkloadObject *object, const ConfigObject *config)
{
    const char *key = config->meta.resource == &resource_secrets
                          ? "secrets.exclude.reloader.stakater.com/reload"
                          : "configmaps.exclude.reloader.stakater.com/reload";
    return annotation_is_true(config, "reloader.stakater.com/ignore") ||
           is_listed(config, workload_object_annotation(object, key));
}

static bool opt_in_covers(const char *key, const char *value, const ConfigObject *config)
{
    bool secret = config->meta.resource == &resource_secrets;
    if (g_str_has_prefix(key, secret ? "configmap." : "secret.") || strstr(key, ".exclude."))
        return false;
    if (g_str_has_suffix(key, "/search"))
        return g_str_equal(value, "true") &&
               annotation_is_true(config, "reloader.stakater.com/match");
    return g_str_equal(value, "true") || is_listed(config, value);
}

static const Actor *opted_in_actor(const Fields *fields, const WorkloadObject *object,
                                   const ConfigObject *config, const Actors *actors)
{
    bool on_config = fields == config->annotations;
    EACH_FIELD (field, fields) {
        g_autofree char *key = on_config ? g_strdup(field->path) : field_annotation(field->path);
        const Actor *actor = key ? actors_match(actors, BY_OPT_IN, key) : NULL;
        if (!actor || !g_strcmp0(workload_object_annotation(object, key), "false") ||
            (g_str_equal(actor->id, "reloader") && reloader_skips(object, config)))
            continue;
        /* An operator that versions Secrets restarts only for its own. Other operators ignore an
         * opt-in on the Secret. */
        if ((actor->version ? actor == config->managed_by : !on_config) &&
            opt_in_covers(key, field->value, config))
            return actor;
    }
    return NULL;
}

/* The operator that is configured to restart the pods when `config` changes, or NULL. */
static const Actor *reloader_for(const WorkloadObject *object, const ConfigObject *config,
                                 const Actors *actors)
{
    const Fields *const keys[] = {object->settings, object->template->fields, config->annotations};
    for (guint i = 0; i < G_N_ELEMENTS(keys); i++) {
        const Actor *actor = opted_in_actor(keys[i], object, config, actors);
        if (actor)
            return actor;
    }
    /* Vault's operator is configured in a custom resource, so its stamp counts as the opt-in. */
    EACH_FIELD (field, config->managed_by && !config->managed_by->opt_ins ? object->template->fields
                                                                          : NULL)
        if (actors_stamp(actors, field->path) == config->managed_by)
            return config->managed_by;
    return NULL;
}

const Actor *rules_reloader(const Side *side, const ConfigObject *config, const Actors *actors)
{
    const Actor *reloader = reloader_for(side->template_source, config, actors);
    return reloader || side->object == side->template_source
               ? reloader
               : reloader_for(side->object, config, actors);
}

static void blame_config(Finding *finding, const ConfigObject *config)
{
    finding_set_cause(finding,
                      config->meta.resource == &resource_secrets ? CAUSE_SECRET : CAUSE_CONFIGMAP,
                      config->meta.namespace, config->meta.name);
}

/* The template's copy of the Secret's version, or NULL. */
static const char *version_stamp(const Template *template, const ConfigUse *use,
                                 const Actor *reloader, const Actors *actors)
{
    EACH_FIELD (field, reloader->version ? template->fields : NULL)
        if (actors_stamp(actors, field->path) == reloader &&
            stamp_use(template, field->path) == use)
            return field->value;
    return NULL;
}

static const char *likely_obstacle(RuleContext *context, const Side *side, const Actor *reloader)
{
    if (side->object->paused)
        return "The workload is paused, which holds the restart back.";
    if (reloader->restarts_only && !g_str_equal(side->kind->name, reloader->restarts_only))
        return context_keep(context, g_strdup_printf("%s restarts only %ss.", reloader->id,
                                                     reloader->restarts_only));
    EACH_FIELD_WITH_PREFIX (field, side->template_source->template->fields, "initContainers[")
        if (g_str_has_suffix(field->path, "].restartPolicy"))
            return context_keep(
                context, g_strdup_printf("Most likely %s's operator predates sidecars: it writes "
                                         "the template back without their "
                                         "restartPolicy, and the server refuses that. Upgrade it.",
                                         reloader->id));
    return context_keep(
        context,
        g_strdup_printf("Check that %s runs, and read its log for a refused write.", reloader->id));
}

static Time template_written(const RuleContext *context, const Side *side)
{
    const WorkloadObject *object = side->object;
    const RevisionRecord *newest = each_last(object->history->records);
    const Write *write = each_last(side->template_source->history->writes);
    if (write)
        return write->time;
    /* The template was written during a gap, and its revision has not arrived yet. */
    if (newest && newest->number < object->revision)
        return context->now;
    return newest ? newest->time : 0;
}

/* The revision that no rollout is replacing. While a change waits for a resume, that is the
 * newest. */
static const RevisionPods *stable_revision(const Side *side)
{
    return side->current || !side->object->paused ? side->current : each_last(side->revisions);
}

static void check_reload(RuleContext *context, const Side *side, const ConfigUse *use,
                         const ConfigObject *config, const Actor *reloader)
{
    const RevisionRecord *newest = each_last(side->object->history->records);
    const char *stamp =
        version_stamp(side->template_source->template, use, reloader, context->options->actors);
    bool lags = stamp && config->version && tokens_differ(stamp, config->version) &&
                !config->data_unchanged;
    Time changed_at =
        lags ? MAX(config->changed, MAX(config->written, config->meta.created)) : config->changed;
    int stale = revision_pods_older_than(stable_revision(side), changed_at);
    bool restarted = newest && newest->time >= changed_at;
    if ((!lags && (stamp || !stale || restarted)) || rules_reloader_will_resume(context, side))
        return;
    /* The grace period restarts with each template write, which may have reverted the stamp. */
    if (!context_grace_is_over(context, MAX(changed_at, template_written(context, side))))
        return;
    const char *kind = use->resource->kind;
    bool harmless = !stale && side->current && side->current->total > 0 &&
                    workload_knows_pods(context->workload, side) &&
                    !revision_pods_older_than(side->current, changed_at + 1);
    Finding *other = raised_finding(context, FINDING_RESTART_BLOCKED);
    if (other && (harmless || other->severity == SEVERITY_ERROR)) {
        finding_evidence(other, "the same goes for %s %s", kind, use->name);
        return;
    }
    g_ptr_array_remove(context->raised, other); /* This finding replaces the milder one. */
    Finding *finding =
        harmless
            ? raise_finding(context, FINDING_RESTART_BLOCKED, changed_at,
                            "The pods have the new %s %s, but %s's restart stamp still lags: its "
                            "restart does not get through",
                            kind, use->name, reloader->id)
            : raise_finding(context, FINDING_RESTART_BLOCKED, changed_at,
                            "%s %s changed, and the restart that %s should make never came", kind,
                            use->name, reloader->id);
    finding->severity = harmless ? SEVERITY_WARNING : SEVERITY_ERROR;
    if (!harmless)
        blame_config(finding, config);
    finding->certainty = lags ? CERTAINTY_SEEN : config->author.certainty;
    if (lags)
        finding_evidence(finding, "the template's stamp is %s, and the Secret is at %s", stamp,
                         config->version);
    if (workload_knows_pods(context->workload, side))
        finding_evidence(finding, "%d pod%s started before the change", stale, text_plural(stale));
    const Event *failure =
        event_latest(context_events(context, &side->object->meta), EVENT_RELOAD_FAILED);
    if (failure && failure->last >= changed_at)
        finding_evidence(finding, "%s", failure->message);
    finding_advise(finding, "%s %s: %s.", likely_obstacle(context, side, reloader),
                   harmless ? "Until then, after each change" : "To get the new values now",
                   rules_rolling_action(context, "redeploy"));
}

bool rules_checksum_rules_out_change(const Template *template, const ConfigObject *config)
{
    if (config->author.certainty != CERTAINTY_LIKELY || config->observed_at ||
        !text_among(config->author.actor, "helm flux argocd"))
        return false;
    EACH_FIELD (field, template->fields)
        if (g_str_has_prefix(field->path, "annotations[checksum/"))
            return true;
    return false;
}

static void check_stale(RuleContext *context, const Side *side, const ConfigUse *use,
                        const ConfigObject *config)
{
    Time changed = config_changed_for(config, use);
    int stale = revision_pods_older_than(stable_revision(side), changed);
    if (!stale || rules_checksum_rules_out_change(side->template_source->template, config) ||
        !context_grace_is_over(context, changed))
        return;
    const char *kind = use->resource->kind;
    bool certain = config->author.certainty != CERTAINTY_LIKELY;
    Finding *finding = raise_finding(context, FINDING_STALE_SECRET, changed,
                                     "%s %s %s after %d pod%s read it, and nothing will restart %s",
                                     kind, use->name, certain ? "changed" : "seems to have changed",
                                     stale, text_plural(stale), stale == 1 ? "it" : "them");
    if (!finding) {
        finding_evidence(raised_finding(context, FINDING_STALE_SECRET), "the same goes for %s %s",
                         kind, use->name);
        return;
    }
    finding->certainty = config->author.certainty;
    blame_config(finding, config);
    finding_evidence(finding,
                     "the pods take it by environment or subPath, which is read only at start");
    if (!g_str_equal(config->author.actor, ACTOR_UNKNOWN))
        finding_evidence(finding,
                         certain
                             ? "its data was changed by %s"
                             : "%s, which owns its keys, wrote to it; metadata cannot prove more",
                         config->author.actor);
    finding_advise(finding,
                   "Restart them: %s. A checksum annotation or a reloader would do it each time.",
                   rules_rolling_action(context, "redeploy"));
}

void rule_stale_config(RuleContext *context, const Side *side)
{
    Workload *workload = context->workload;
    const WorkloadObject *object = side->template_source;
    EACH (const ConfigUse, use, side->counts.desired ? object->template->uses : NULL) {
        const ConfigObject *config = workload_find(workload, use->resource, use->name);
        if (!config || (!config->changed && !config->version))
            continue;
        const Actor *reloader = rules_reloader(side, config, context->options->actors);
        if (reloader)
            check_reload(context, side, use, config, reloader);
        else
            check_stale(context, side, use, config);
    }
}

void rule_secret_recreated(RuleContext *context, const Side *side)
{
    Workload *workload = context->workload;
    const ConfigObject *newest = NULL;
    EACH (const ConfigUse, use, side->template_source->template->uses) {
        const ConfigObject *config = workload_find(workload, use->resource, use->name);
        if (config && config->recreated && (!newest || config->recreated > newest->recreated))
            newest = config;
    }
    if (!newest)
        return;
    Time missed = side->object->history->config_missing_at;
    bool harmed =
        missed >= newest->absent_since && (missed <= newest->recreated + KUBELET_RETRIES_WITHIN);
    Finding *finding = raise_for_past_change(
        context, FINDING_SECRET_RECREATED, newest->recreated,
        "%s %s was deleted and made again; %s", newest->meta.resource->kind, newest->meta.name,
        harmed ? "a pod failed to start in between" : "running pods were not harmed");
    if (finding && harmed)
        finding->severity = SEVERITY_WARNING;
    blame_config(finding, newest);
    finding_evidence(finding, "it was missing for %s",
                     text_span(newest->recreated - newest->absent_since).text);
    const char *policy = fields_get(newest->annotations, "helm.sh/hook-delete-policy");
    if (fields_get(newest->annotations, "helm.sh/hook"))
        finding_evidence(finding, "it is a Helm hook, with the delete policy %s",
                         policy ? policy : "before-hook-creation");
    finding_advise(
        finding,
        "A pod that starts while it is missing fails. Update it in place (in a chart: as "
        "an ordinary object, not a hook). To see it: `%s describe %s %s`.",
        context_command(context, "kubectl"), newest->meta.resource->plural,
        context_shell_word(context, newest->meta.name));
}
