/* Helm releases that failed or hang. */
#include <string.h>

#include "model/history/attribution.h"
#include "model/rules/rules.h"
#include "model/views/detail.h"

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
    const Actors *actors = inquiry->options->actors;
    EACH (const Manager, manager, side->controller->managers)
        if (release_may_be_by(release, actors, attribute_manager(actors, manager, NULL)) &&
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

/* Helm calls a release "deployed" without looking at its pods, and calls a failed one
 * "superseded" once a rollback from it has been tried. */
static bool is_known_good(const Workload *workload, const Release *release)
{
    const Rollout *rollout = rollout_of(workload->edited, release);
    Fate fate = rollout ? detail_fate(workload, workload->edited, rollout) : FATE_UNKNOWN;
    if (fate == FATE_INCOMPLETE || (rollout && rollout->failed))
        return false;
    return release->was_deployed;
}

/* What leaves a failed or hanging release behind: a command, in backquotes. */
static const char *way_back(Inquiry *inquiry, const Release *release, const char *flags)
{
    EACH_REVERSED (const Release, good, inquiry->workload->releases)
        if (is_known_good(inquiry->workload, good))
            return inquiry_keep(inquiry, g_strdup_printf("`%s %d%s`",
                                                         helm_command(inquiry, release, "rollback"),
                                                         good->number, flags));
    return inquiry_keep(inquiry, g_strdup_printf("find a revision that worked with `%s`",
                                                 helm_command(inquiry, release, "history")));
}

/* The field manager in Helm 4's error 'conflict with "kubectl-set"', or NULL. */
static char *conflicting_manager(const char *error)
{
    g_autoptr(GRegex) pattern = g_regex_new("\\bconflicts? with \"([^\"]+)\"", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(pattern, error, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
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
    g_autofree char *rival = conflicting_manager(release->error);
    Finding *finding = rival ? inquiry_raise(inquiry, FINDING_HELM_FAILED, release->object.created,
                                             "Helm release %s v%d failed on a conflict: %s has "
                                             "changed a field that the chart sets",
                                             release->name, release->number, rival)
                             : inquiry_raise(inquiry, FINDING_HELM_FAILED, release->object.created,
                                             "Helm release %s v%d failed %s", release->name,
                                             release->number, reach(inquiry, side, release));
    finding_evidence(finding, "%s",
                     *release->error ? release->error : "its error could not be read");
    finding_advise(
        finding, "%s What it did apply stays; to undo that: %s.",
        rival ? "If the chart's value is the right one, run Helm again with --force-conflicts."
              : "Fix the cause and upgrade again.",
        way_back(inquiry, release, rival ? " --force-conflicts" : ""));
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
    finding_advise(finding, "Make sure that no Helm is still running, then: %s.",
                   way_back(inquiry, release, ""));
}
