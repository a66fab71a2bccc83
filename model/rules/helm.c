/* Helm releases that failed or hang. */
#include <string.h>

#include "model/rules/rules.h"

enum { STUCK_AFTER = 10 * MINUTE };

/* The revision that a release made of this workload, or NULL. */
static const Rollout *rollout_of(const Side *side, const Release *release)
{
    EACH_REVERSED (const Rollout, rollout, side->controller->history->rollouts)
        if (rollout->release == release->number)
            return rollout;
    return NULL;
}

static const char *reach(Inquiry *inquiry, const Side *side, const Release *release)
{
    const Rollout *rollout = rollout_of(side, release);
    if (rollout)
        return inquiry_keep(
            inquiry, g_strdup_printf("after it had rolled out revision %d", rollout->number));
    EACH (const Manager, manager, side->controller->managers)
        if (text_among(manager->name, "helm helm-controller") &&
            manager->time > release->object.created)
            return "after it had written to this workload";
    return "without changing this workload's pods";
}

static const char *helm_command(Inquiry *inquiry, const Release *release, const char *verb)
{
    g_autoptr(GString) command = g_string_new(inquiry_command(inquiry, "helm"));
    if (!g_str_equal(release->object.namespace, inquiry->workload->namespace))
        text_list(command, " ", "-n %s", inquiry_word(inquiry, release->object.namespace));
    text_list(command, " ", "%s %s", verb, inquiry_word(inquiry, release->name));
    return inquiry_keep(inquiry, g_strdup(command->str));
}

/* The command that leaves a failed or hanging release behind. */
static const char *way_back(Inquiry *inquiry, const Release *release)
{
    EACH_REVERSED (const Release, good, inquiry->workload->releases)
        if (text_among(good->status, "deployed superseded"))
            return inquiry_keep(
                inquiry,
                g_strdup_printf("%s %d", helm_command(inquiry, release, "rollback"), good->number));
    return helm_command(inquiry, release, "history");
}

/* As in: secrets "creds" already exists */
static void check_hook(Inquiry *inquiry, const Release *release)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("\\b[Hh]ooks?\\b.* ([a-z][a-z0-9.-]*) \"([^\"]+)\" already exists", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, release->error, 0, &match))
        return;
    g_autofree char *resource = g_match_info_fetch(match, 1);
    g_autofree char *name = g_match_info_fetch(match, 2);
    Finding *finding =
        inquiry_raise(inquiry, FINDING_HELM_HOOK_CONFLICT, release->object.created,
                      "Helm's upgrade of %s failed because its hook %s/%s already exists",
                      release->name, resource, name);
    finding_evidence(finding, "%s", release->error);
    g_autofree char *object = g_strconcat(resource, "/", name, NULL);
    finding_advise(
        finding,
        "Add before-hook-creation to the hook's helm.sh/hook-delete-policy and upgrade again: Helm "
        "then deletes and remakes it, which does not harm running pods. To see it: `%s describe "
        "%s`.",
        inquiry_command(inquiry, "kubectl"), inquiry_word(inquiry, object));
}

void rule_helm_failed(Inquiry *inquiry, const Side *side)
{
    const Release *release = each_last(inquiry->workload->releases);
    if (!release || !g_str_equal(release->status, "failed") || !release->error)
        return;
    if (strstr(release->error, "already exists"))
        check_hook(inquiry, release);
    Finding *finding = inquiry_raise(inquiry, FINDING_HELM_FAILED, release->object.created,
                                     "Helm release %s v%d failed %s", release->name,
                                     release->number, reach(inquiry, side, release));
    finding_evidence(finding, "%s",
                     *release->error ? release->error : "its error could not be read");
    finding_advise(finding,
                   "Mend the cause and upgrade again. What it did apply stays; to undo that: `%s`.",
                   way_back(inquiry, release));
}

void rule_helm_stuck(Inquiry *inquiry, const Side *side)
{
    const Release *release = each_last(inquiry->workload->releases);
    if (!release || !g_str_has_prefix(release->status, "pending"))
        return;
    /* Helm may be waiting for a long rollout, which shows in pods that become ready. */
    const Rollout *rollout = rollout_of(side, release);
    Time moved = MAX(release->object.created, rollout ? rollout->time : 0);
    EACH (const Pod, pod, rollout && !side->controller->complete ? side_new_pods(side) : NULL)
        if (pod->state == POD_READY)
            moved = MAX(moved, pod->ready_changed);
    if (!inquiry_past(inquiry, moved + STUCK_AFTER))
        return;
    Finding *finding =
        inquiry_raise(inquiry, FINDING_HELM_STUCK, release->object.created,
                      "Helm release %s v%d hangs in %s, %s; no upgrade can start", release->name,
                      release->number, release->status, reach(inquiry, side, release));
    finding_evidence(finding,
                     "nothing has moved for over ten minutes, so Helm was most likely killed");
    finding_advise(finding, "Make sure that no Helm is still running, then: `%s`.",
                   way_back(inquiry, release));
}
