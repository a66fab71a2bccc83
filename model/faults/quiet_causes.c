/* Raises the faults that show only on another object: a scaler, an Ingress's class or certificate,
 * a GitOps source, and a hook that holds up a sync. */
#include "model/faults/causes.h"

#include "model/objects/gitops.h"
#include "model/objects/job.h"
#include "model/workload/workload_private.h"

/* Scalers */

/* KEDA's conditions have no time. */
static Time scaler_fails_since(DetectContext *context, const Referent *scaler)
{
    Time since = 0;
    EACH (const Event, event,
          workload_subscribe(context->workload, INDEX_EVENTS, NULL, scaler->uid ? scaler->uid : ""))
        if (event->warning && (!since || event->first < since))
            since = event->first;
    return MAX(MAX(since, scaler->fault_since), scaler->created);
}

/* A ScaledObject that was never valid has made no autoscaler. */
static void check_scaler(DetectContext *context, const Side *side)
{
    const Workload *workload = context->workload;
    bool asleep = !side->counts.desired;
    if (!workload->kind->serves || (workload->autoscaler ? !workload->autoscaler->keda : !asleep) ||
        !referents_are_suspect(context, referent_kind("ScaledObject"), workload->namespace))
        return;
    Chain chain = {context};
    const Referent *scaler = chain_find_failing_scaler(&chain);
    Time since = scaler ? scaler_fails_since(context, scaler) : 0;
    if (!scaler || !context_grace_is_over(context, since) ||
        !chain_follow_referent(&chain, scaler, NULL))
        return;
    Finding *finding = raise_finding(context, FINDING_AUTOSCALER_BLOCKED, since,
                                     "ScaledObject %s fails, so KEDA %s", scaler->name,
                                     asleep ? "will not start it from zero" : "cannot scale it");
    finding_evidence(finding, "its status says: %s", scaler->fault);
    chain_advise_on_root(&chain, finding, "");
    finding_take_chain(finding, &chain);
}

/* Ingresses */

/* An Ingress that has an address has a controller, whatever classes exist. */
static void check_ingress(DetectContext *context, const Route *route)
{
    if (!route->class_name || route->has_address ||
        !context_grace_is_over(context, route->meta.created))
        return;
    Chain chain = {context, .is_quiet = true};
    chain_add(&chain, (Link){ref_to(&route->meta), NULL, "has no address"});
    if (!chain_follow(&chain, referent_kind("IngressClass"), NULL, route->class_name) ||
        !chain_root(&chain)->absent)
        return;
    Finding *finding = raise_finding(context, FINDING_ROUTE_BROKEN, route->meta.created,
                                     "Ingress %s asks for IngressClass %s, which does not exist",
                                     route->meta.name, route->class_name);
    finding->severity = SEVERITY_WARNING;
    finding->certainty = CERTAINTY_LIKELY;
    finding_evidence(finding, "no controller has given the Ingress an address");
    chain_advise_on_root(&chain, finding, "");
    chain_blame_root(&chain, finding);
    finding_take_chain(finding, &chain);
}

/* A controller may have a default certificate that fits, so an absent Secret is a fault only if
 * something is meant to make it. */
static void check_certificate(DetectContext *context, const Route *route, const char *name)
{
    Workload *workload = context->workload;
    if (workload_find(workload, &resource_secrets, name) ||
        !context_grace_is_over(context, route->configured))
        return;
    Finding *finding = raise_finding(context, FINDING_ROUTE_BROKEN, route->configured,
                                     "Ingress %s lacks its certificate: Secret %s does not exist",
                                     route->meta.name, name);
    finding_evidence(finding, "its controller serves a default certificate instead, or none");
    finding_advise(
        finding, "Create the Secret beside the Ingress, or correct its name: `%s edit ingress %s`.",
        context_command(context, "kubectl"), context_shell_word(context, route->meta.name));
    Chain chain = {context, .is_quiet = true};
    chain_follow_config(&chain, finding, (ObjectRef){&resource_secrets, workload->namespace, name},
                        true);
    finding->severity = chain.length > 1 ? SEVERITY_WARNING : SEVERITY_INFO;
    finding_take_chain(finding, &chain);
}

static void check_ingresses(DetectContext *context)
{
    Workload *workload = context->workload;
    g_autoptr(GPtrArray) routes = g_ptr_array_new();
    EACH (const ServiceBackends, backends, workload->services)
        EACH (Route, route,
              workload_subscribe(workload, INDEX_ROUTES, workload->namespace,
                                 backends->service->meta.name))
            g_ptr_array_add(routes, route);
    g_ptr_array_sort(routes, object_compare);
    bool knows_secrets = !context->options->prospect && workload_knows(workload, &resource_secrets);
    EACH (const Route, route, routes) {
        check_ingress(context, route);
        g_auto(GStrv) names =
            route->tls_secrets && knows_secrets ? g_strsplit(route->tls_secrets, " ", -1) : NULL;
        for (char **name = names; name && *name; name++)
            check_certificate(context, route, *name);
    }
}

/* GitOps */

/* Flux goes on applying a source's last artifact, and reports no fault itself. */
static void check_source(DetectContext *context, const GitOpsObject *gitops)
{
    const Referral *named = &gitops->source;
    const ReferentKind *kind = referent_kind(named->kind);
    if (!kind || gitops->error || gitops->held ||
        !referents_are_suspect(context, kind, named->namespace))
        return;
    Chain chain = {context, .is_quiet = true};
    const Referent *source = chain_read(&chain, kind, named->namespace, named->name, NULL);
    if (!source || !(source->suspended || source->fault) ||
        (!source->suspended && !context_grace_is_over(context, source->fault_since)))
        return;
    chain_add(&chain, (Link){ref_to(&gitops->meta), NULL, "keeps what it last fetched"});
    chain_follow_referent(&chain, source, NULL);
    Finding *finding = raise_finding(
        context, source->suspended ? FINDING_SYNC_HELD : FINDING_SYNC_FAILED,
        source->suspended ? 0 : source->fault_since, "%s %s %s, so no change reaches %s",
        named->kind, named->name, source->suspended ? "is suspended" : "cannot be fetched",
        chain_title(&chain, chain.links));
    finding->severity = source->suspended ? SEVERITY_INFO : SEVERITY_WARNING;
    finding_evidence(finding, "Flux goes on applying what it last fetched");
    chain_advise_on_root(&chain, finding, "");
    finding_take_chain(finding, &chain);
}

/* A hook of the Application that has outlasted the grace period, or NULL. */
static const WorkloadObject *slow_hook(DetectContext *context, const GitOpsObject *gitops)
{
    Workload *workload = context->workload;
    const WorkloadObject *first = NULL;
    EACH (const WorkloadObject, hook,
          workload_subscribe(workload, INDEX_HOOKS, workload->namespace, "")) {
        const Job *job = job_of(hook);
        if (job->hook == HOOK_ARGOCD && job->phase == JOB_RUNNING &&
            !g_strcmp0(job->release, gitops->ref.name) &&
            (!first || object_compare(&hook, &first) < 0))
            first = hook;
    }
    return first && context_grace_is_over(context, first->meta.created) ? first : NULL;
}

static const char *describe_hook(DetectContext *context, const WorkloadObject *hook)
{
    const Pod *first = NULL;
    EACH (const Object, child,
          workload_subscribe(context->workload, INDEX_OWNED, NULL, hook->meta.uid))
        if (child->resource == &resource_pods && pod_is_active((const Pod *)child) &&
            ((const Pod *)child)->trouble->message &&
            (!first || object_compare(&child, &first) < 0))
            first = (const Pod *)child;
    return first ? context_keep(context, pod_describe(first)) : "has not finished";
}

static void check_hooks(DetectContext *context, const GitOpsObject *gitops)
{
    const WorkloadObject *hook = gitops->syncing ? slow_hook(context, gitops) : NULL;
    if (!hook || job_of(context->workload->edited->object))
        return;
    const char *events = job_of(hook)->hook_events;
    Finding *finding = raise_finding(context, FINDING_SYNC_HELD, hook->meta.created,
                                     "The sync of Application %s waits for its %s hook, Job %s",
                                     gitops->ref.name, events, hook->meta.name);
    finding_evidence(finding, "no other sync starts until this one ends");
    finding_add_cause(finding, ref_to(&gitops->meta), "waits for its %s hook", events);
    finding_add_cause(finding, ref_to(&hook->meta), "%s", describe_hook(context, hook));
    g_autofree char *job = ref_name(ref_to(&hook->meta));
    finding_advise(finding, "To see how far the hook is: `%s status %s`.",
                   context_command(context, "rollscope"), context_shell_word(context, job));
}

void detect_quiet_causes(DetectContext *context, const Side *side)
{
    const GitOpsObject *gitops = context->workload->gitops;
    check_scaler(context, side);
    check_ingresses(context);
    if (gitops)
        check_source(context, gitops);
    if (gitops && gitops->ref.kind == RELEASE_APPLICATION)
        check_hooks(context, gitops);
}
