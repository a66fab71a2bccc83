/* StatefulSets replace one pod at a time, from the highest ordinal down to the partition. */
#include "model/actions/template_patch.h"
#include "model/kinds/common.h"
#include "model/kinds/in_place.h"
#include "util/intern.h"

typedef struct {
    bool on_delete;
    bool ordered; /* It touches no pod while any other is not ready. */
    int partition;
} Strategy;

typedef struct {
    Strategy strategy;
    char *settled; /* Shared: the name of the last revision that had every pod ready. */
} Detail;

static Strategy strategy_of(json_object *object)
{
    return (Strategy){
        .on_delete = in_place_on_delete(object),
        .ordered = !lookup_is(object, "spec.podManagementPolicy", "Parallel"),
        .partition = lookup_int(object, "spec.updateStrategy.rollingUpdate.partition"),
    };
}

static void detail_free(gpointer data)
{
    Detail *detail = data;
    shared_unref(detail->settled);
    g_free(detail);
}

static Object *read_statefulset(json_object *cleaned)
{
    Controller *controller = controller_read(&resource_statefulsets, cleaned);
    Detail detail = {strategy_of(cleaned), lookup_shared(cleaned, "status.currentRevision")};
    controller->detail = g_memdup2(&detail, sizeof detail);
    controller->free_detail = detail_free;
    controller->current_hash = lookup_shared(cleaned, "status.updateRevision");

    /* As for kubectl, a rollout that has reached its partition is done. */
    const Counts *counts = &controller->counts;
    controller->complete = controller->observed && counts->total == counts->desired &&
                           counts->updated >= counts->desired - detail.strategy.partition;
    return &controller->object;
}

const Resource resource_statefulsets = {
    .plural = "statefulsets",
    .api = "/apis/apps/v1",
    .shape = SHAPE_IN_PLACE ",replicas,podManagementPolicy}",
    .read = read_statefulset,
    .update = controller_update,
};

/* An unready pod of any revision but `spared`, which may be NULL. */
static const Pod *broken_pod(const Side *side, const Cohort *spared, int *revision)
{
    EACH (Cohort, cohort, side->cohorts) {
        EACH (Pod, pod, cohort == spared ? NULL : cohort->pods) {
            if (pod_is_active(pod) && pod->state != POD_READY) {
                *revision = cohort->revision->number;
                return pod;
            }
        }
    }
    return NULL;
}

static const char *deletion_of(Inquiry *inquiry, const Pod *pod)
{
    return inquiry_keep(inquiry,
                        g_strdup_printf("`%s delete pod %s`", inquiry_command(inquiry, "kubectl"),
                                        inquiry_word(inquiry, pod->object.name)));
}

static void examine_blockage(Inquiry *inquiry)
{
    const Side *side = inquiry->workload->edited;
    int revision = 0;
    const Pod *pod = broken_pod(side, side->current, &revision);
    if (!pod || !side->current || !side->controller->observed || side->controller->complete)
        return;
    Time since = MAX(pod->ready_changed, pod->object.created);
    if (!inquiry_due(inquiry, since))
        return;

    Finding *finding =
        inquiry_raise(inquiry, FINDING_ROLLOUT_BLOCKED, since,
                      "The rollout waits for pod %s, which is of the abandoned revision %d and "
                      "is not ready",
                      pod->object.name, revision);
    g_autofree char *trouble = pod_describe(pod);
    finding->revision = side->current->revision->number;
    finding_evidence(finding, "%s: %s", pod->object.name, trouble);
    finding_evidence(finding, "under OrderedReady no pod is replaced until every pod is ready");
    finding_advise(finding, "Delete the pod, and it comes back as revision %d: %s.",
                   finding->revision, deletion_of(inquiry, pod));
    if (inquiry->workload->state != STATE_DOWN)
        inquiry->workload->state = STATE_STUCK;
}

static void examine_partition(Inquiry *inquiry, int partition)
{
    const Workload *workload = inquiry->workload;
    const Controller *controller = workload->edited->controller;
    int held = controller->counts.desired - controller->counts.updated;
    if (!controller->complete || held <= 0 || !workload->last_change)
        return;

    Finding *finding = inquiry_raise(inquiry, FINDING_PAUSED, workload->last_change->time,
                                     "Partition %d holds %d pod%s back on an older revision",
                                     partition, held, text_plural(held));
    if (!finding)
        return;
    finding_evidence(finding, "%d of %d pods are of the newest revision",
                     controller->counts.updated, controller->counts.desired);
    finding_advise(finding,
                   "To finish the rollout: `%s patch %s -p "
                   "'{\"spec\":{\"updateStrategy\":{\"rollingUpdate\":{\"partition\":0}}}}'`.",
                   inquiry_command(inquiry, "kubectl"), inquiry_target(inquiry, workload->edited));
}

static void examine(Inquiry *inquiry)
{
    const Detail *detail = inquiry->workload->edited->controller->detail;
    const Strategy *strategy = &detail->strategy;
    if (strategy->on_delete) {
        in_place_examine_on_delete(inquiry);
        return;
    }
    if (strategy->ordered)
        examine_blockage(inquiry);
    examine_partition(inquiry, strategy->partition);
}

/* Under OnDelete the controller does not keep status.currentRevision up to date. */
static Fate judge(const Workload *workload, const Rollout *rollout, Fate shown)
{
    const Detail *detail = workload->edited->controller->detail;
    if (shown != FATE_UNKNOWN || detail->strategy.on_delete)
        return shown;
    EACH (Cohort, cohort, workload->edited->cohorts) {
        const Revision *revision = cohort->revision;
        if (g_strcmp0(revision->object.name, detail->settled) == 0 &&
            revision->number <= rollout->number)
            return revision->number == rollout->number ? FATE_COMPLETED : FATE_INCOMPLETE;
    }
    return shown;
}

static void plan_change(Draft *draft)
{
    if (!in_place_plan(draft))
        return;
    Strategy strategy = strategy_of(draft->raw);
    int replicas = lookup_int(draft->raw, "spec.replicas");
    draft_outcome(draft, replicas
                             ? "Pods are replaced one at a time, from the highest ordinal down."
                             : REWRITE_AT_ZERO);
    if (replicas == 1 && !strategy.partition)
        draft_warn(draft, REWRITE_ONLY_POD);
    if (strategy.partition)
        draft_warn(draft, "Its partition is %d: pods with lower ordinals stay as they are.",
                   strategy.partition);

    int revision = 0;
    const Pod *pod = broken_pod(draft->workload->edited, NULL, &revision);
    if (pod && strategy.ordered)
        draft_warn(draft,
                   "Pod %s is not ready, and no pod is replaced until it is. If it cannot "
                   "recover, delete it afterwards: %s.",
                   pod->object.name, deletion_of(&draft->words, pod));
}

#define NO_PAUSE "Raising spec.updateStrategy.rollingUpdate.partition holds its rollout instead."

static const Planner planner = {{
    [ACTION_PAUSE] = {.lacking = NO_PAUSE},
    [ACTION_RESUME] = {.lacking = NO_PAUSE},
    [ACTION_REDEPLOY] = {plan_change},
    [ACTION_ROLLBACK] = {plan_change},
}};

const Kind kind_statefulset = {
    .name = "StatefulSet",
    .words = "statefulset statefulsets sts statefulset.apps statefulsets.apps",
    .resource = &resource_statefulsets,
    .revisions = &resource_controllerrevisions,
    .examine = examine,
    .judge = judge,
    .planner = &planner,
};
