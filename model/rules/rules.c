#include "model/rules/rules.h"

typedef enum { EVERY_SIDE, SERVING_SIDE, EDITED_SIDE } Scope;

static const struct {
    void (*apply)(Inquiry *inquiry, const Side *side);
    Scope scope;
} rules[] = {
    {rule_failing_pods, EVERY_SIDE},
    {rule_replicaset_runaway, EVERY_SIDE},
    {rule_create_refused, EVERY_SIDE},
    {rule_deadline_exceeded, EVERY_SIDE},
    {rule_paused, EDITED_SIDE},
    {rule_outage, SERVING_SIDE},
    {rule_no_endpoints, SERVING_SIDE},
    {rule_stray_service, SERVING_SIDE},
    {rule_waiting_min_ready, SERVING_SIDE},
    {rule_mixed_images, SERVING_SIDE},
    {rule_double_rollout, EVERY_SIDE},
    {rule_annotation_stripped, EDITED_SIDE},
    {rule_annotation_churn, EDITED_SIDE},
    {rule_field_dropped, EVERY_SIDE},
    {rule_replicas_reset, SERVING_SIDE},
    {rule_write_fight, EVERY_SIDE},
    {rule_change_reverted, EDITED_SIDE},
    {rule_config_not_taken_up, SERVING_SIDE},
    {rule_secret_recreated, EVERY_SIDE},
    {rule_helm_failed, EDITED_SIDE},
    {rule_helm_stuck, EDITED_SIDE},
};

void rules_apply(Inquiry *inquiry)
{
    const Workload *workload = inquiry->workload;
    if (workload->deleted) {
        rule_workload_deleted(inquiry, workload->serving);
        return;
    }
    for (guint i = 0; i < G_N_ELEMENTS(rules); i++) {
        /* A code is raised once, so the side that serves has the first word. */
        rules[i].apply(inquiry,
                       rules[i].scope == EDITED_SIDE ? workload->edited : workload->serving);
        EACH (const Side, side, rules[i].scope == EVERY_SIDE ? workload->sides : NULL)
            if (side != workload->serving)
                rules[i].apply(inquiry, side);
    }
}

const char *rules_rolling_action(Inquiry *inquiry, const char *action)
{
    const char *command = inquiry_action(inquiry, action);
    return inquiry_keep(
        inquiry, inquiry->workload->edited->controller->paused
                     ? g_strdup_printf("`%s && %s`", inquiry_action(inquiry, "resume"), command)
                     : g_strdup_printf("`%s`", command));
}

const char *rules_way_back(Inquiry *inquiry)
{
    const Side *side = inquiry->workload->edited;
    EACH (const Cohort, cohort, side->cohorts)
        if (cohort != side->current &&
            !template_equal_but_stamps(cohort->revision->template, side->author->template,
                                       inquiry->options->actors))
            return inquiry_keep(
                inquiry,
                g_strdup_printf(" To go back: %s.", rules_rolling_action(inquiry, "rollback")));
    return "";
}

const char *rules_owners_command(Inquiry *inquiry, const Side *side)
{
    return inquiry_keep(inquiry, g_strdup_printf("%s get %s -o yaml --show-managed-fields",
                                                 inquiry_command(inquiry, "kubectl"),
                                                 inquiry_target(inquiry, side)));
}

const char *rules_how_not_to_replace(const char *actor)
{
    static const struct {
        const char *actor;
        const char *advice;
    } cures[] = {
        {"helm", "Most likely Helm ran with --force (--force-replace), which replaces the whole "
                 "object: upgrade without it."},
        {"kubectl", "`kubectl replace` and `kubectl rollout undo` drop what others wrote: apply "
                    "the manifest instead, and roll back with rollscope, which keeps stamps."},
        {"argocd", "Sync without Replace=true, and list the field under ignoreDifferences with "
                   "RespectIgnoreDifferences=true."},
        {"flux", "Flux erases what kubectl wrote: restart with rollscope, whose writes it leaves "
                 "alone, or annotate the object with kustomize.toolkit.fluxcd.io/ssa: merge."},
        {"kapp", "kapp replaces the whole object: add a rebase rule that copies the field from "
                 "the existing one."},
        {ACTOR_UNKNOWN, "A replace does this, and so does `kubectl rollout undo`: patch or apply "
                        "the object instead, and roll back with rollscope, which keeps stamps."},
    };
    for (guint i = 0; i < G_N_ELEMENTS(cures); i++)
        if (g_str_equal(cures[i].actor, actor))
            return cures[i].advice;
    return "Have the tool that deploys it patch or apply the object, not replace it.";
}
