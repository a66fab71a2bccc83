#include "model/faults/causes.h"

#include <string.h>

#include "model/faults/pod_problem.h"
#include "model/objects/event_class.h"
#include "model/objects/gitops.h"
#include "model/objects/job.h"
#include "model/objects/node.h"
#include "model/workload/workload_private.h"

const Link *chain_root(const Chain *chain)
{
    return &chain->links[chain->length - 1];
}

const char *chain_title(const Chain *chain, const Link *link)
{
    return context_keep(chain->context, ref_title(link->object));
}

/* Advice */

/* Describes the root, or lists the objects of its kind if it is absent. */
static const char *command_for(DetectContext *context, const Link *link)
{
    const ReferentKind *kind = link->kind;
    g_autofree char *kubectl =
        command_with_scope(context->options, "kubectl", link->object.namespace);
    g_autofree char *type =
        g_strjoin(".", kind->resource.plural, kind->resource.api ? NULL : kind->group, NULL);
    return context_keep(
        context, link->absent ? g_strdup_printf("%s get %s", kubectl, type)
                              : g_strdup_printf("%s describe %s %s", kubectl, type,
                                                context_shell_word(context, link->object.name)));
}

void chain_advise_on_root(const Chain *chain, Finding *finding, const char *sequel)
{
    const Link *root = chain_root(chain);
    const char *command = command_for(chain->context, root);
    if (root->absent)
        finding_advise(finding, "Create %s, or correct its name in %s.%s To see what exists: `%s`.",
                       chain_title(chain, root),
                       chain->length > 1 ? chain_title(chain, root - 1) : "the template", sequel,
                       command);
    else
        finding_advise(finding, "%s %s.%s To see it: `%s`.",
                       root->summary == LINK_SUSPENDED ? "Resume" : "Put right",
                       chain_title(chain, root), sequel, command);
}

/* A class or a store serves many workloads, so their troubles are one incident. */
void chain_blame_root(const Chain *chain, Finding *finding)
{
    g_clear_pointer(&finding->culprits, g_ptr_array_unref);
    finding_blame(finding, chain_root(chain)->object, 0);
}

/* Pods */

/* Its `pod` is NULL if none has the problem. The newest revision comes first. */
static FailingPod first_failing(DetectContext *context, bool (*fits)(const FailingPod *one))
{
    EACH (const Side, side, context->workload->sides)
        EACH_REVERSED (const RevisionPods, revision, side->revisions)
            EACH (const Pod, pod, revision->pods) {
                FailingPod one = {pod, revision};
                diagnose_failing_pod(context, side, &one);
                if (pod_is_active(pod) && fits(&one))
                    return one;
            }
    return (FailingPod){0};
}

/* Only a pod names all that it needs: a StatefulSet adds claims to the template's, and a service
 * account adds pull Secrets. `pod` may be NULL. */
static const Referent *read_pod(Chain *chain, const Pod *pod)
{
    return pod ? chain_read(chain, referent_kind("Pod"), pod->meta.namespace, pod->meta.name, NULL)
               : NULL;
}

static bool lacks_config(const FailingPod *one)
{
    return one->problem == PROBLEM_CONFIG_MISSING;
}

static bool lacks_image(const FailingPod *one)
{
    return one->problem == PROBLEM_IMAGE_PULL;
}

static bool lacks_node(const FailingPod *one)
{
    return one->problem == PROBLEM_UNSCHEDULABLE;
}

/* While its volume is being made, a pod has neither a node nor a verdict of the scheduler. */
static bool lacks_volume(const FailingPod *one)
{
    if (one->problem == PROBLEM_UNSCHEDULABLE)
        return message_is(one->message, MESSAGE_CLAIM_UNUSABLE);
    /* Where another pod holds the volume, that is the cause, whatever the claim says. */
    if (message_is(one->message, MESSAGE_VOLUME_HELD))
        return false;
    return one->problem == PROBLEM_VOLUME || (!one->problem && !one->pod->node);
}

/* Secrets and ConfigMaps */

void chain_follow_config(Chain *chain, Finding *finding, ObjectRef config, bool absent)
{
    Workload *workload = chain->context->workload;
    chain_add(chain, (Link){config, NULL, absent ? "does not exist" : "lacks a key", absent});
    const Referent *producer = chain_find_server(chain, NULL, config);
    const char *owner = workload->edited->object->owner;
    if (!producer && owner && absent)
        finding_advise(finding,
                       "%s owns this workload, so its operator may be meant to make %s. Read that "
                       "operator's log before you create it.",
                       owner, chain_title(chain, chain->links));
    if (!producer)
        return;
    chain_follow_referent(chain, producer,
                          absent ? "is to make it, and reports no fault"
                                 : "makes it without that key");
    g_autofree char *sequel =
        g_strdup_printf(" %s then makes %s; do not write it by hand.",
                        chain->length > 2 ? chain_title(chain, &chain->links[1]) : "It",
                        chain_title(chain, chain->links));
    if (chain->length > 1)
        chain_advise_on_root(chain, finding, sequel);
    if (chain->length > 2)
        chain_blame_root(chain, finding);
}

static void follow_missing_config(Chain *chain, Finding *finding)
{
    const Culprit *culprit = each_at(finding->culprits, 0);
    const char *message = first_failing(chain->context, lacks_config).message;
    if (!culprit || !message)
        return;
    ObjectRef config = {culprit->object.resource, chain->context->workload->namespace,
                        context_keep(chain->context, g_strdup(culprit->object.name))};
    chain_follow_config(chain, finding, config, !message_is(message, MESSAGE_KEY_MISSING));
}

/* An absent pull Secret is common, and harmless unless the registry asks for a login. */
static void follow_pull_secret(Chain *chain, Finding *finding)
{
    Workload *workload = chain->context->workload;
    FailingPod one = first_failing(chain->context, lacks_image);
    if (!message_is(one.message, MESSAGE_LOGIN_WANTED) ||
        !workload_knows(workload, &resource_secrets))
        return;
    const Referent *pod = read_pod(chain, one.pod);
    if (!pod)
        return;
    EACH_ELEMENT (const Referral, need, pod->needs)
        if (!chain->length && g_str_equal(need->kind, resource_secrets.kind) &&
            !workload_find(workload, &resource_secrets, need->name))
            chain_follow_config(chain, finding,
                                (ObjectRef){&resource_secrets, workload->namespace, need->name},
                                true);
}

/* Volumes */

/* A claim that is bound can still keep a pod from every node that has room. */
static void follow_bound_claims(Chain *chain, Finding *finding, const Referent *pod)
{
    const ReferentKind *claims = referent_kind("PersistentVolumeClaim");
    const ReferentKind *volumes = referent_kind("PersistentVolume");
    EACH_ELEMENT (const Referral, need, pod->needs) {
        if (chain->length || referent_kind(need->kind) != claims)
            continue;
        const Referent *claim = chain_read(chain, claims, need->namespace, need->name, NULL);
        const Referral *bound = claim && claim->ready && claim->needs->len
                                    ? &g_array_index(claim->needs, Referral, 0)
                                    : NULL;
        if (!bound || referent_kind(bound->kind) != volumes)
            continue;
        const Referent *volume = chain_read(chain, volumes, NULL, bound->name, NULL);
        if (volume && !volume->detail)
            continue;
        chain_follow_referent(
            chain, claim,
            context_keep(chain->context, g_strconcat("is bound to volume ", bound->name, NULL)));
        if (!volume)
            return;
        chain_follow_referent(
            chain, volume,
            context_keep(chain->context,
                         g_strconcat("can be used only on nodes with ", volume->detail, NULL)));
        finding_advise(finding,
                       "The volume cannot move, so add or free a node with %s. To see it: `%s`.",
                       volume->detail, command_for(chain->context, chain_root(chain)));
    }
}

/* Volumes that are made by hand need no StorageClass, only its name. Returns whether one is free.
 */
static bool cite_free_volumes(Chain *chain, Finding *finding, const Referent *claim)
{
    guint count = 0;
    EACH (const Referent, volume, chain_list(chain, referent_kind("PersistentVolume"), NULL))
        if (!volume->ready && volume->terms && volume->storage_class == claim->storage_class &&
            count++ < MOST_PODS_NAMED)
            finding_evidence(finding, "volume %s, %s, offers %s%s%s", volume->name,
                             claim->storage_class ? "of that class" : "which has no class either",
                             volume->terms, volume->fault ? ", and " : "",
                             volume->fault ? volume->fault : "");
    return count;
}

/* Returns whether the claim's own terms decide the advice. */
static bool advise_on_terms(Chain *chain, Finding *finding, const FailingPod *one)
{
    const Link *link = chain->links;
    const Referent *claim =
        chain_read(chain, link->kind, link->object.namespace, link->object.name, NULL);
    if (!claim || !claim->terms || one->pod->node)
        return false;
    finding_evidence(finding, "claim %s asks for %s", claim->name, claim->terms);
    bool has_provisioner = claim->storage_class && !chain_root(chain)->absent &&
                           !message_is(one->message, MESSAGE_NO_FREE_VOLUME);
    if (has_provisioner)
        return false;
    g_autofree char *kubectl = command_with_scope(chain->context->options, "kubectl", NULL);
    if (cite_free_volumes(chain, finding, claim))
        finding_advise(
            finding,
            "No free volume fits claim %s: make their size, access modes, labels and "
            "nodes agree. A Released one must lose its claimRef. To compare: `%s get pv`.",
            claim->name, kubectl);
    else if (!claim->storage_class && chain->length == 1)
        finding_advise(finding,
                       "Claim %s has no StorageClass, so nothing makes its volume: give the "
                       "cluster a default class, or name one. To see what exists: `%s get "
                       "storageclasses`.",
                       claim->name, kubectl);
    else
        return false;
    return true;
}

static void follow_claims(Chain *chain, Finding *finding)
{
    FailingPod one = first_failing(chain->context, lacks_volume);
    const Referent *pod = read_pod(chain, one.pod);
    if (!pod)
        return;
    if (message_is(one.message, MESSAGE_VOLUME_ELSEWHERE))
        follow_bound_claims(chain, finding, pod);
    if (chain->length || !chain_follow_needs(chain, pod) || advise_on_terms(chain, finding, &one))
        return;
    bool of_class = chain_root(chain)->kind == referent_kind("StorageClass");
    chain_advise_on_root(chain, finding,
                         of_class ? " Only a new claim can name another class." : "");
    if (chain->length > 1)
        chain_blame_root(chain, finding);
}

/* Nodes and accounts */

/* A node autoscaler says in a Normal Event why it adds no node. */
static void follow_unschedulable(Chain *chain, Finding *finding)
{
    const Pod *pod = first_failing(chain->context, lacks_node).pod;
    const Event *event =
        pod ? event_latest(context_events(chain->context, &pod->meta), EVENT_NODE_SCALING) : NULL;
    if (event)
        finding_evidence(finding, "%s says: %s",
                         event->component ? event->component : "the node autoscaler",
                         event->message);
    const Referent *daemon =
        chain->context->workload->kind->stays_on_drain ? read_pod(chain, pod) : NULL;
    if (daemon && daemon->detail)
        chain_add(chain, (Link){{&resource_nodes, NULL, daemon->detail},
                                NULL,
                                "cannot take the pod that is meant for it"});
    /* Where a volume only rules out some nodes, the scheduler's other reasons still matter. */
    if (!pod || !pod_waits_for_a_claim(pod) ||
        message_is(pod->trouble->message, MESSAGE_VOLUME_ELSEWHERE))
        return;
    EACH (const Finding, other, chain->context->raised)
        if (other->code == FINDING_VOLUME_STUCK && other->causes)
            finding_explain(finding, &finding_volume_stuck);
}

static void follow_node(Chain *chain, Finding *finding)
{
    Workload *workload = chain->context->workload;
    const Culprit *culprit = each_at(finding->culprits, 0);
    if (!culprit || culprit->object.resource != &resource_nodes)
        return;
    const char *name = culprit->object.name;
    const Node *node = node_find(workload_store(workload), workload_subscriber(workload), name);
    if (node && !node->ready)
        chain_add(chain, (Link){culprit->object, NULL,
                                context_keep(chain->context, g_strjoin(": ", "is not ready",
                                                                       node->message, NULL))});
    else if (node)
        chain_follow(chain, referent_kind("Node"), NULL, name);
}

static void follow_account(Chain *chain, G_GNUC_UNUSED Finding *finding)
{
    const Workload *workload = chain->context->workload;
    const Side *side = workload->edited;
    const char *refusal = side->current && side->current->object->refusal
                              ? side->current->object->refusal
                              : side->object->refusal;
    const char *name = fields_get(side->template_source->template->fields, "serviceAccountName");
    if (message_is(refusal, MESSAGE_NO_ACCOUNT))
        chain_follow(chain, referent_kind("ServiceAccount"), workload->namespace,
                     name ? name : "default");
}

/* Scalers */

const Referent *chain_find_failing_scaler(Chain *chain)
{
    const ReferentKind *kind = referent_kind("ScaledObject");
    const Object *object = &chain->context->workload->edited->object->meta;
    const Referent *scaler = chain_find_server(chain, kind, ref_to(object));
    return scaler && scaler->fault ? scaler : NULL;
}

static void follow_scaler(Chain *chain, Finding *finding)
{
    const Autoscaler *autoscaler = chain->context->workload->autoscaler;
    const Referent *scaler =
        autoscaler && autoscaler->keda ? chain_find_failing_scaler(chain) : NULL;
    if (scaler && chain_follow_referent(chain, scaler, NULL))
        chain_advise_on_root(chain, finding, "");
}

/* GitOps */

static void follow_gitops(Chain *chain, Finding *finding)
{
    const GitOpsObject *gitops = chain->context->workload->gitops;
    const ReferentKind *kind = gitops ? referent_kind(gitops->meta.resource->kind) : NULL;
    const Referent *own =
        kind && (gitops->error || gitops->waits)
            ? chain_read(chain, kind, gitops->meta.namespace, gitops->meta.name, NULL)
            : NULL;
    if (own && chain_follow_referent(chain, own, NULL) && chain->length > 1)
        chain_advise_on_root(chain, finding, "");
    else
        chain->length = 0;
}

/* The pass */

static void (*const followers[FINDING_COUNT])(Chain *chain, Finding *finding) = {
    [FINDING_CONFIG_MISSING] = follow_missing_config,
    [FINDING_IMAGE_PULL] = follow_pull_secret,
    [FINDING_VOLUME_STUCK] = follow_claims,
    [FINDING_POD_STALLED] = follow_claims,
    [FINDING_UNSCHEDULABLE] = follow_unschedulable,
    [FINDING_NODE_LOST] = follow_node,
    [FINDING_SANDBOX_FAILED] = follow_node,
    [FINDING_EVICTION_LOOP] = follow_node,
    [FINDING_CREATE_REFUSED] = follow_account,
    [FINDING_AUTOSCALER_BLOCKED] = follow_scaler,
    [FINDING_SYNC_FAILED] = follow_gitops,
    [FINDING_SYNC_HELD] = follow_gitops,
};

/* What an owner reports, or waits for, may be the effect and not the cause, so it is evidence. */
static void cite_owners(DetectContext *context, Finding *finding)
{
    const WorkloadObject *object = context->workload->edited->object;
    const Job *job = job_of(object);
    if (job && job->hook && job->phase == JOB_RUNNING)
        finding_evidence(finding, "it is a %s hook, so %s waits for it", job->hook_events,
                         job->hook == HOOK_ARGOCD ? "Argo CD's sync" : "Helm");
    g_auto(GStrv) owner = object->owner_api ? g_strsplit(object->owner, " ", 2) : NULL;
    if (owner && owner[1] && finding_is(finding->code, TRAIT_STALLS | TRAIT_NOT_SERVING))
        finding_cite_owner(context, finding, object->owner_api, owner[0], owner[1]);
}

/* A source is suspended without a Warning, so it is read once a fix has to pass through it. */
static void cite_source(DetectContext *context, Finding *finding)
{
    const GitOpsObject *gitops = context->workload->gitops;
    const ReferentKind *kind = gitops ? referent_kind(gitops->source.kind) : NULL;
    Chain chain = {context};
    const Referent *source =
        kind && !finding->causes
            ? chain_read(&chain, kind, gitops->source.namespace, gitops->source.name, NULL)
            : NULL;
    if (source && source->suspended)
        finding_evidence(finding, "%s %s is suspended, so no fix from there arrives",
                         kind->resource.kind, source->name);
}

void follow_causes(DetectContext *context)
{
    EACH (Finding, finding, context->workload->deleted ? NULL : context->raised) {
        Chain chain = {context};
        if (followers[finding->code] && !finding->aged && !finding->explained_by &&
            !finding->causes)
            followers[finding->code](&chain, finding);
        finding_take_chain(finding, &chain);
        if (finding_index || !finding_is_trouble(finding))
            continue;
        cite_owners(context, finding);
        cite_source(context, finding);
    }
}
