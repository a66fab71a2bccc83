/* DaemonSets replace pods node by node, with only so many nodes unavailable at once. */
#include "model/kinds/common.h"
#include "model/kinds/in_place.h"
#include "model/objects/event.h"
#include "model/rules/rules.h"

enum { NODES_NAMED = 5 };

typedef struct {
    bool on_delete;
    int allowance; /* Nodes that may be without an available pod; 0 where it surges instead. */
} Strategy;

static int allowance_of(json_object *object)
{
    json_object *limit = lookup(object, "spec.updateStrategy.rollingUpdate.maxUnavailable");
    const char *text = limit ? json_object_get_string(limit) : "1";
    gint64 number = CLAMP(g_ascii_strtoll(text, NULL, 10), 0, G_MAXINT);
    if (!g_str_has_suffix(text, "%"))
        return (int)number;
    return (int)((MIN(number, 100) * lookup_int(object, "status.desiredNumberScheduled") + 99) /
                 100);
}

static Object *read_daemonset(json_object *cleaned)
{
    Controller *controller = controller_read(&resource_daemonsets, cleaned);
    Strategy strategy = {in_place_on_delete(cleaned), allowance_of(cleaned)};
    controller->detail = g_memdup2(&strategy, sizeof strategy);
    controller->free_detail = g_free;

    Counts *counts = &controller->counts;
    counts->desired = lookup_int(cleaned, "status.desiredNumberScheduled");
    counts->total = lookup_int(cleaned, "status.currentNumberScheduled");
    counts->updated = lookup_int(cleaned, "status.updatedNumberScheduled");
    counts->ready = lookup_int(cleaned, "status.numberReady");
    counts->available = lookup_int(cleaned, "status.numberAvailable");
    controller->complete = controller->observed && counts->updated >= counts->desired;
    return &controller->object;
}

const Resource resource_daemonsets = {
    .plural = "daemonsets",
    .api = "/apis/apps/v1",
    .shape = SHAPE_IN_PLACE "}",
    .read = read_daemonset,
    .update = controller_update,
};

/* Since when a pod's node has not answered, or 0. Only its kubelet can finish a deletion, or
 * give a new pod a status. */
static Time silent_since(const Pod *pod)
{
    if (!pod->node)
        return 0;
    if (!pod->containers && (pod->state == POD_STARTING || pod->state == POD_TERMINATING))
        return MAX(pod->object.created, pod->deleted);
    return pod->state == POD_NODE_LOST     ? pod->ready_changed
           : pod->state == POD_TERMINATING ? pod->deleted + pod->grace
                                           : 0;
}

static int compare_nodes(gconstpointer one, gconstpointer other)
{
    return strcmp((*(Pod *const *)one)->node, (*(Pod *const *)other)->node);
}

static void raise_blockage(Inquiry *inquiry, GPtrArray *stranded, Time since, int allowance)
{
    g_ptr_array_sort(stranded, compare_nodes);
    g_autoptr(GString) nodes = g_string_new(NULL);
    for (guint i = 0; i < MIN(stranded->len, NODES_NAMED); i++)
        g_string_append_printf(nodes, "%s%s", i ? ", " : "", ((Pod *)stranded->pdata[i])->node);
    if (stranded->len > NODES_NAMED)
        g_string_append_printf(nodes, " and %u more", stranded->len - NODES_NAMED);

    Workload *workload = inquiry->workload;
    Finding *finding = inquiry_raise(
        inquiry, FINDING_ROLLOUT_BLOCKED, since,
        "The rollout cannot go on: dead nodes use up the %d that may be unavailable (%s)",
        allowance, nodes->str);
    finding->certainty = CERTAINTY_LIKELY;
    for (guint i = 0; i < MIN(stranded->len, NODES_NAMED); i++) {
        const Pod *pod = stranded->pdata[i];
        finding_evidence(finding, "%s on %s: %s", pod->object.name, pod->node,
                         pod_state_name(pod->state));
    }
    finding_advise(finding,
                   "Repair or delete the nodes, or raise maxUnavailable. Start with `%s describe "
                   "node %s`.",
                   inquiry_command(inquiry, "kubectl"),
                   inquiry_word(inquiry, ((Pod *)stranded->pdata[0])->node));
    if (workload->state != STATE_DOWN)
        workload->state = STATE_STUCK;
}

static void examine_blockage(Inquiry *inquiry, int allowance)
{
    const Side *side = inquiry->workload->edited;
    if (allowance == 0 || !side->controller->observed || side->controller->complete)
        return;

    g_autoptr(GPtrArray) stranded = g_ptr_array_new();
    Time latest = 0;
    EACH (Cohort, cohort, side->cohorts) {
        EACH (Pod, pod, cohort->pods) {
            Time since = silent_since(pod);
            if (since && inquiry_due(inquiry, since)) {
                g_ptr_array_add(stranded, pod);
                latest = MAX(latest, since);
            }
        }
    }
    if ((int)stranded->len >= allowance)
        raise_blockage(inquiry, stranded, latest, allowance);
}

/* The first field of the rollout's changes that decides where pods may run, or NULL. */
static const char *changed_placement(const Rollout *rollout)
{
    static const char *const fields[] = {"nodeSelector", "affinity", "tolerations", "nodeName"};
    g_autoptr(GPtrArray) changes = template_diff(rollout->previous, rollout->template);
    EACH (const Change, change, changes)
        for (guint i = 0; i < G_N_ELEMENTS(fields); i++)
            if (g_str_has_prefix(change->path, fields[i]))
                return fields[i];
    return NULL;
}

static bool had_pods_before(Inquiry *inquiry, const Side *side, const Rollout *rollout)
{
    const Sample *before = history_sample_at(side->controller->history, rollout->time - 1);
    if (before)
        return before->desired > 0;
    EACH (const Cohort, cohort, side->cohorts)
        if (cohort->pods->len)
            return true;
    const Event *removal =
        event_latest(inquiry_events(inquiry, &side->controller->object), "SuccessfulDelete");
    return removal && removal->last >= rollout->time;
}

/* A DaemonSet that matches no node counts as complete, even if a typo has just emptied it. */
static void examine_placement(Inquiry *inquiry)
{
    const Side *side = inquiry->workload->edited;
    const Rollout *newest = each_last(side->controller->history->rollouts);
    if (side->counts.desired || !side->controller->observed || !newest || !newest->previous)
        return;
    const char *field = changed_placement(newest);
    if (!field || !had_pods_before(inquiry, side, newest))
        return;
    Finding *finding = inquiry_recall(
        inquiry, FINDING_OUTAGE, newest->time,
        "Not serving: no node matches the %s of revision %d, so every pod was removed", field,
        newest->number);
    if (!finding)
        return;
    finding->revision = newest->number;
    finding_evidence(finding, "revision %d, by %s: %s", newest->number, newest->author.actor,
                     newest->summary);
    finding_advise(finding,
                   "Unless that was meant, compare it with `%s get nodes --show-labels`.%s",
                   inquiry_command(inquiry, "kubectl"), rules_way_back(inquiry));
    if (!finding->faded)
        inquiry->workload->state = STATE_DOWN;
}

static void examine(Inquiry *inquiry)
{
    const Strategy *strategy = inquiry->workload->edited->controller->detail;
    examine_placement(inquiry);
    if (strategy->on_delete)
        in_place_examine_on_delete(inquiry);
    else
        examine_blockage(inquiry, strategy->allowance);
}

static void plan_change(Draft *draft)
{
    if (!in_place_plan(draft))
        return;
    int nodes = lookup_int(draft->raw, "status.desiredNumberScheduled");
    int allowance = allowance_of(draft->raw);
    if (allowance)
        draft_outcome(draft, "Pods are replaced on %d node%s, %d at a time.", nodes,
                      text_plural(nodes), allowance);
    else
        draft_outcome(draft, "On each node a new pod starts before the old one stops.");
}

#define NO_PAUSE "Setting spec.updateStrategy.type to OnDelete holds its rollout instead."

static const Planner planner = {{
    [ACTION_PAUSE] = {.lacking = NO_PAUSE},
    [ACTION_RESUME] = {.lacking = NO_PAUSE},
    [ACTION_REDEPLOY] = {plan_change},
    [ACTION_ROLLBACK] = {plan_change},
}};

const Kind kind_daemonset = {
    .name = "DaemonSet",
    .words = "daemonset daemonsets ds daemonset.apps daemonsets.apps",
    .resource = &resource_daemonsets,
    .revisions = &resource_controllerrevisions,
    .examine = examine,
    .planner = &planner,
};
