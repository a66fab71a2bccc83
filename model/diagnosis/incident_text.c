/* The title, the summary and the advice of an incident. */
#include "model/diagnosis/explain.h"
#include "model/types/commit.h"
#include "model/workload/command_line.h"
#include "model/workload/release_marks.h"

enum { MOST_TITLES = 3, MOST_NAMES = 4, LONGEST_ERROR = 200, MOST_MEMBERS_JUDGED = 32 };

typedef struct {
    const Resource *resource;
    FindingCode code; /* FINDING_NONE for any. */
    const char *state;
    const char *effect; /* Follows "3 workloads"; NULL lists the findings' titles. */
    const char *advice; /* Leads up to the command. */
    const char *program;
    const char *arguments; /* A final slash or space takes the cause's name. */
} Wording;

#define OLD_VALUE " changed", "still have the old value", "Restart them in turn", "rollscope"
#define BROKE                                                                                      \
    " changed", "have failed since",                                                               \
        "Put the old value back, or mend the new one. To see who reads it", "rollscope"
#define MISSING                                                                                    \
    " is missing, or lacks a key", "cannot start their pods",                                      \
        "Create it, and the pods start by themselves. To see who reads it", "rollscope"

/* The first matching row wins. */
static const Wording wordings[] = {
    {&resource_secrets, FINDING_STALE_SECRET, OLD_VALUE, "redeploy secret/"},
    {&resource_secrets, FINDING_RESTART_BLOCKED, OLD_VALUE, "redeploy secret/"},
    {&resource_secrets, FINDING_SECRET_RECREATED, " was deleted and made again",
     "had a pod that failed to start in between", "Update it in place. To see who reads it",
     "rollscope", "status secret/"},
    {&resource_secrets, FINDING_CRASH_LOOP, BROKE, "status secret/"},
    {&resource_secrets, FINDING_PROBE_FAILING, BROKE, "status secret/"},
    {&resource_secrets, FINDING_NONE, MISSING, "status secret/"},
    {&resource_configmaps, FINDING_STALE_SECRET, OLD_VALUE, "redeploy configmap/"},
    {&resource_configmaps, FINDING_RESTART_BLOCKED, OLD_VALUE, "redeploy configmap/"},
    {&resource_configmaps, FINDING_SECRET_RECREATED, " was deleted and made again",
     "had a pod that failed to start in between", "Update it in place. To see who reads it",
     "rollscope", "status configmap/"},
    {&resource_configmaps, FINDING_CRASH_LOOP, BROKE, "status configmap/"},
    {&resource_configmaps, FINDING_PROBE_FAILING, BROKE, "status configmap/"},
    {&resource_configmaps, FINDING_NONE, MISSING, "status configmap/"},
    {&resource_nodes, FINDING_NODE_LOST, " is not ready", "have pods on it",
     "Bring the node back, or delete it so that its pods are replaced. To see it", "kubectl",
     "describe node "},
    {&resource_nodes, FINDING_DRAIN_BLOCKED, " cannot be drained",
     "have a budget that allows no eviction",
     "Add a replica to each, or loosen its budget. To see them", "rollscope", "-A status node/"},
    {&resource_nodes, FINDING_NONE, "", NULL, "Look at the node before the workloads", "kubectl",
     "describe node "},
    {&resource_quotas, FINDING_NONE, " refuses new pods", "cannot create theirs",
     "Raise the quota, or lower what the pods ask for. To see it", "kubectl",
     "describe resourcequota "},
    {&resource_webhooks, FINDING_NONE, " keeps pods from being created", "cannot create theirs",
     "Bring the webhook back if it is down, or meet its rule. To find it", "kubectl",
     "get validatingwebhookconfigurations,mutatingwebhookconfigurations"},
    {&resource_registries, FINDING_NONE, " fails or refuses", "cannot pull their images",
     "Check the registry and the pull secret, and restart no pod that still runs"},
    {NULL, FINDING_NONE, "", NULL, "See each workload's finding"},
};

static const Wording for_nodes = {
    &resource_nodes,
    FINDING_NODE_LOST,
    " are not ready",
    "have pods on them",
    "They were lost together, so look at what they share, such as a zone. To see them",
    "kubectl",
    "get nodes -o wide"};

static const Wording *wording_for(const Incident *incident)
{
    const Wording *wording = wordings;
    while (wording->resource &&
           (wording->resource != incident->cause.resource ||
            (wording->code != FINDING_NONE && wording->code != incident->code)))
        wording++;
    return wording;
}

/* Returns a command in backquotes. A final slash or space in `arguments` takes `name`. */
static char *command_text(const ModelOptions *options, const char *program, const char *namespace,
                          const char *arguments, const char *name)
{
    g_autofree char *start = command_with_scope(options, program, namespace);
    bool takes_name = g_str_has_suffix(arguments, "/") || g_str_has_suffix(arguments, " ");
    g_autofree char *word = takes_name ? text_shell_word(name) : NULL;
    return g_strconcat("`", start, " ", arguments, word ? word : "", "`", NULL);
}

/* Lists the findings' titles, and counts their workloads. `reports` picks either the findings that
 * repeat the tool's own report, or the others. */
static GString *finding_titles(const Incident *incident, bool reports, guint *count)
{
    GString *titles = g_string_new(NULL);
    *count = 0;
    for (guint code = 0, listed = 0; code < FINDING_COUNT; code++) {
        if (!incident->by_code[code] || finding_is(code, TRAIT_TOOL_REPORT) != reports)
            continue;
        *count += incident->by_code[code];
        if (listed++ <= MOST_TITLES)
            text_list(titles, ", ", "%s", listed > MOST_TITLES ? "…" : finding_type(code)->title);
    }
    return titles;
}

static void describe_culprits(Incident *incident, const ModelOptions *options)
{
    g_autoptr(GString) names = g_string_new(NULL);
    guint culprits = 0, count;
    EACH (const Cause, cause, incident->causes)
        if (cause->blames && culprits++ <= MOST_NAMES)
            text_list(names, ", ", "%s", culprits > MOST_NAMES ? "…" : cause->object.name);
    const ObjectRef *cause = &incident->cause;
    const Wording *wording = culprits > 1 ? &for_nodes : wording_for(incident);
    GString *summary = g_string_new(incident->title);
    if (culprits > 1) {
        g_free(incident->title);
        incident->title = g_strdup_printf("%u %s", culprits, cause->resource->plural);
        g_string_printf(summary, "%s (%s)", incident->title, names->str);
    }
    g_autoptr(GString) titles = finding_titles(incident, false, &count);
    if (wording->effect)
        g_string_append_printf(summary, "%s: %u workloads %s", wording->state, count,
                               wording->effect);
    else
        g_string_append_printf(summary, ": %s on %u workloads", titles->str, count);
    incident->summary = g_string_free(summary, FALSE);
    g_autofree char *command = wording->program
                                   ? command_text(options, wording->program, cause->namespace,
                                                  wording->arguments, cause->name)
                                   : NULL;
    incident->advice = command ? g_strdup_printf("%s: %s.", wording->advice, command)
                               : g_strconcat(wording->advice, ".", NULL);
}

static const Blame *newest_blame(const Incident *incident)
{
    GSequenceIter *end = g_sequence_get_end_iter(incident->blames);
    return incident->size ? g_sequence_get(g_sequence_iter_prev(end)) : NULL;
}

/* Prefers the advice from a finding's chain of causes to the general text in `wordings`. */
static void describe_chain(Incident *incident)
{
    const Blame *blame = newest_blame(incident);
    const Finding *finding = blame ? incident_finding(incident, blame->workload) : NULL;
    if (!finding || !each_at(finding->causes, 1) || !finding->advice)
        return;
    const CauseLink *root = each_last(finding->causes);
    g_free(incident->advice);
    incident->advice = g_strdup(finding->advice);
    if (!ref_equal(root->object, incident->cause))
        return;
    g_autofree char *why = text_shorten(root->summary, LONGEST_ERROR);
    g_free(incident->summary);
    incident->summary =
        g_strdup_printf("%s holds up %u workloads: %s", incident->title, incident->size, why);
}

static void describe_callee(Incident *incident, const ModelOptions *options)
{
    const Cause *cause = incident->causes->pdata[0];
    guint callers = incident->size - 1;
    const char *verb_end = callers == 1 ? "s" : "";
    g_autofree char *name = ref_name(incident->cause);
    g_autofree char *command =
        command_text(options, "rollscope", incident->cause.namespace, "status ", name);
    if (cause->in_cycle) {
        incident->summary = g_strdup_printf("%u workloads fail, and no root is known: %s is one of "
                                            "several that call each other",
                                            incident->size, incident->title);
        incident->advice = g_strdup_printf("Read each one's finding. To begin: %s.", command);
        return;
    }
    incident->summary = g_strdup_printf("%s %s, and %u workload%s that depend%s on it fail%s",
                                        incident->title, outage_words(cause->outage)->state,
                                        callers, text_plural(callers), verb_end, verb_end);
    incident->advice =
        g_strdup_printf("Bring it back before you touch its callers. To see why: %s.", command);
}

/* "release shop v42 (helm, commit a1b2c3d)". The version is the one that did the harm. */
static GString *release_title(const Incident *incident, bool failed)
{
    const Release *release = incident->release;
    const Blame *blame = newest_blame(incident);
    const HelmRevision *newest = release_newest_helm_revision(release);
    int version = blame && !failed ? blame->version : 0;
    GString *title = g_string_new("release ");
    g_string_append(title, release->ref.name);
    if (version || newest)
        g_string_append_printf(title, " v%d", version ? version : newest->number);
    g_string_append_printf(title, " (%s", release_kind_tool(release->ref.kind));
    g_autofree char *commit = blame && !blame->lingers &&
                                      !finding_is(blame->code, TRAIT_TOOL_REPORT) &&
                                      workload_has_row(blame->workload)
                                  ? workload_commit(blame->workload)
                                  : NULL;
    const GitOpsObject *gitops = release_gitops(release);
    if (failed && gitops && gitops->attempted && gitops->attempted != gitops->commit) {
        g_free(commit);
        commit = g_strdup(gitops->attempted);
    }
    if (commit)
        g_string_append_printf(title, ", commit %.*s", COMMIT_SHORT, commit);
    return g_string_append_c(title, ')');
}

/* The advice is written again at each change, so only a small release's versions are judged. */
static GPtrArray *versions_for_advice(const Release *release)
{
    if (release->size > MOST_MEMBERS_JUDGED)
        return NULL;
    EACH_KEY (const Workload, member, release->members)
        if (workload_is_pending(member))
            return NULL;
    return release_versions(release);
}

static char *rollback_advice(const Release *release, const char *command)
{
    g_autoptr(GPtrArray) versions = versions_for_advice(release);
    const ReleaseVersion *target = release_rollback_target(versions);
    if (!target)
        return g_strdup_printf("To see whether a version is known to have worked, and go back: %s.",
                               command);
    g_autofree char *doubt = release_target_doubt(versions, target);
    return doubt ? g_strdup_printf("To go back to %s: %s. %s", target->label, command, doubt)
                 : g_strdup_printf("To go back to its last good version: %s.", command);
}

static char *release_advice(const Incident *incident, const ModelOptions *options, bool failed)
{
    const ReleaseRef *ref = &incident->release->ref;
    const Blame *blame = newest_blame(incident);
    bool back = blame && blame->can_go_back;
    g_autofree char *namespaces = release_namespaces(incident->release);
    g_autofree char *command =
        command_text(options, "rollscope", namespaces,
                     back ? "rollback release/" : "status release/", ref->name);
    if (back)
        return rollback_advice(incident->release, command);
    if (blame && blame->lingers && !failed)
        return g_strdup_printf("The version was replaced, and its pods are not well yet. If they "
                               "stay so, the cause is "
                               "in what did not change back, such as data. To see them: %s.",
                               command);
    return g_strdup_printf("Fix the cause, and deploy again. To see %s: %s.",
                           failed ? "the whole error" : "what it changed", command);
}

static void describe_release(Incident *incident, const ModelOptions *options)
{
    g_autofree char *failure = release_failure(incident->release, NULL);
    GString *summary = release_title(incident, failure);
    guint count, size = incident->release->size;
    g_autoptr(GString) titles = finding_titles(incident, false, &count);
    if (!count && !failure) {
        g_string_free(titles, TRUE);
        titles = finding_titles(incident, true, &count);
    }
    if (failure)
        g_string_append(summary, " failed");
    if (count) {
        g_string_append_printf(summary, ": %s on %u of its %u workload%s", titles->str, count, size,
                               text_plural(size));
    } else if (failure && *failure) {
        g_autofree char *error = text_shorten(failure, LONGEST_ERROR);
        g_string_append_printf(summary, ": %s", error);
    }
    incident->summary = g_string_free(summary, FALSE);
    incident->advice = release_advice(incident, options, failure);
    const Blame *blame = newest_blame(incident);
    incident->failed_before_rollout = failure && !(blame && blame->can_go_back);
}

void incident_describe(Incident *incident, const ModelOptions *options)
{
    g_free(incident->title);
    g_free(incident->summary);
    g_free(incident->advice);
    incident->title = ref_title(incident->cause);
    if (incident->release)
        describe_release(incident, options);
    else if (resource_kind(incident->cause.resource))
        describe_callee(incident, options);
    else {
        describe_culprits(incident, options);
        describe_chain(incident);
    }
}
