#include "model/history/timeline_update.h"

#include <string.h>

#include "model/history/attribution.h"
#include "model/history/revisions.h"
#include "model/objects/event.h"
#include "model/objects/event_class.h"

/* Of a rollout of hundreds of pods, no more are told at once: the timeline would drop them. */
enum { MOST_PODS_AT_ONCE = 40 };

static void tell(Workload *workload, Entry *entry)
{
    workload_tell(workload, entry);
    entry_free(entry);
}

static void tell_news(Workload *workload, const Side *side)
{
    GPtrArray *news = side->controller->history->news;
    EACH (Entry, entry, news) {
        g_autoptr(Entry) worded =
            entry_new(entry->type, entry->time, (Author){entry->actor, entry->certainty},
                      side->role ? g_strconcat(side->role, ": ", entry->summary, NULL)
                                 : g_strdup(entry->summary));
        workload_tell(workload, worded);
    }
    g_ptr_array_set_size(news, 0);
}

/* Routine steps on the way up are left out: they end in "ready", or in a finding. */
static bool is_worth_telling(const Pod *pod)
{
    return (pod->state != POD_STARTING && pod->state != POD_NOT_READY && pod->state != POD_GATED) ||
           pod->told == POD_READY + 1;
}

static Entry *pod_entry(const Pod *pod, const Cohort *cohort, Time now)
{
    g_autofree char *state = pod_describe(pod);
    bool unscheduled = pod->state == POD_UNSCHEDULABLE || pod->state == POD_SCHEDULING_GATED;
    Author author = {unscheduled ? "scheduler" : "kubelet", CERTAINTY_SEEN};
    return entry_new(ENTRY_POD, now, author,
                     g_strdup_printf("pod %s (revision %d): %s", pod->object.name,
                                     cohort->revision->number, state));
}

static bool was_told_lately(const Workload *workload, const char *message)
{
    int left = 20;
    EACH_REVERSED (const Entry, entry, workload->timeline) {
        if (entry->type == ENTRY_POD && strstr(entry->summary, message))
            return true;
        if (!--left)
            break;
    }
    return false;
}

/* What follows the name of the pod that was refused, which is another each time. */
static const char *refusal_in(const char *message)
{
    static const char *const openings[] = {" is forbidden: ", "Error creating: "};
    for (guint i = 0; i < G_N_ELEMENTS(openings); i++)
        if (strstr(message, openings[i]))
            return strstr(message, openings[i]) + strlen(openings[i]);
    return message;
}

/* One cause makes the same Event for each pod, again and again. */
static void tell_warnings(Workload *workload, History *history, const Object *about)
{
    bool pod = about->resource == &resource_pods;
    g_autoptr(GPtrArray) events = workload_take_events(workload, about->uid);
    EACH (const Event, event, events) {
        if (g_str_equal(event->reason, "FailedMount") && strstr(event->message, "not found"))
            history->config_missed = MAX(history->config_missed, event->last);
        const char *cause = pod ? event->message : refusal_in(event->message);
        if (!event->warning || g_str_equal(event->reason, "FailedScheduling") ||
            was_told_lately(workload, cause))
            continue;
        g_autofree char *summary = pod ? g_strdup_printf("pod %s: %s", about->name, cause)
                                       : g_strconcat("pods refused: ", cause, NULL);
        tell(workload,
             event_entry(event, ENTRY_POD, pod ? "kubelet" : "kube-controller-manager", summary));
    }
}

static void tell_pods(Workload *workload, const Side *side, const Cohort *cohort, Time now)
{
    History *history = side->controller->history;
    int told = 0;
    EACH (Pod, pod, cohort->pods) {
        if (pod->state == POD_CONFIG_MISSING && pod->told != POD_CONFIG_MISSING + 1)
            history->config_missed = now;
        if (pod->told != (int)pod->state + 1 && is_worth_telling(pod) && told++ < MOST_PODS_AT_ONCE)
            tell(workload, pod_entry(pod, cohort, now));
        pod->told = (int)pod->state + 1;
        if (pod->state != POD_READY && pod_is_active(pod))
            tell_warnings(workload, history, &pod->object);
    }
    if (cohort->revision->refusal)
        tell_warnings(workload, history, &cohort->revision->object);
}

/* What was watched is told from the controller itself; before that, only Events remember. */
static void tell_past_autoscaling(Workload *workload, const History *history)
{
    static const char opening[] = "New size: ";
    const char *actor = workload->autoscaler->keda ? "keda" : "hpa";
    EACH (const Event, event,
          store_read(workload->store, NULL, PLACE_EVENTS, NULL, workload->autoscaler->object.uid)) {
        if (!g_str_equal(event->reason, "SuccessfulRescale") || event->watched ||
            event->last > history->since || !g_str_has_prefix(event->message, opening))
            continue;
        const char *size = event->message + strlen(opening);
        g_autofree char *summary = strstr(size, AUTOSCALER_LIFTS)
                                       ? g_strdup_printf("raised replicas to its floor, %.*s",
                                                         (int)strcspn(size, ";"), size)
                                       : g_strconcat("replicas → ", size, NULL);
        tell(workload, event_entry(event, ENTRY_SCALE, actor, summary));
    }
}

/* The author of the present replica count, if a scale set it; else NULL. A HorizontalPodAutoscaler
 * is left out, because its own Events say more. */
static const char *past_scaler(const Workload *workload, const Controller *controller)
{
    const Actors *actors = store_options(workload->store)->actors;
    const Manager *owner = managers_owner(controller->managers, FIELD_REPLICAS, 0);
    /* A scale to zero leaves no manager, and is KEDA's ordinary way to put a workload to sleep. */
    if (!owner && !controller->counts.desired && workload->autoscaler && workload->autoscaler->keda)
        return "keda";
    const char *actor = owner && owner->scale ? attribute_manager(actors, owner, NULL) : NULL;
    return g_strcmp0(actor, "hpa") ? actor : NULL;
}

/* A scale leaves its author in managedFields and its time in an Event. */
static void tell_past_scale(Workload *workload, const Side *side)
{
    const Controller *controller = side->controller;
    const char *actor = past_scaler(workload, controller);
    const Rollout *newest = each_last(controller->history->rollouts);
    const Event *event =
        event_latest(store_read(workload->store, NULL, PLACE_EVENTS, NULL, controller->object.uid),
                     "ScalingReplicaSet");
    if (!actor || !newest || !event || event->last <= newest->time || event->watched ||
        !side->current || !strstr(event->message, side->current->revision->object.name))
        return;
    if (event_scaled_to(event) == controller->counts.desired)
        tell(workload, entry_new(ENTRY_SCALE, event->last, (Author){actor, CERTAINTY_LIKELY},
                                 g_strdup_printf("replicas → %d", controller->counts.desired)));
}

static void tell_past_pause(Workload *workload, const Controller *controller)
{
    const Manager *owner = managers_owner(controller->managers, FIELD_PAUSED, 0);
    if (!controller->paused || !owner || owner->time > controller->history->since)
        return;
    Author author = {attribute_manager(store_options(workload->store)->actors, owner, NULL),
                     CERTAINTY_REBUILT};
    tell(workload, entry_new(ENTRY_PAUSE, owner->time, author, g_strdup("paused")));
}

/* Causes come first, for within one second the order of telling is all the order there is. */
static void tell_past_causes(Workload *workload)
{
    const Controller *controller = workload->edited->controller;
    Time since = controller->history->since;
    EACH (const Release, release, workload->releases)
        if (release->object.created <= since)
            tell(workload, release_entry(release, release->object.created, CERTAINTY_REBUILT));
    EACH (const ConfigUse, use, workload->edited->author->template->uses) {
        const Config *config = store_find(workload->store, workload, use->resource, use->name);
        if (config && config->changed >= controller->object.created && config->changed <= since &&
            config->changed)
            tell(workload, config_last_change(config));
    }
}

static void narrate_side(Workload *workload, Side *side, Time now)
{
    History *history = side->controller->history;
    if (!history->rebuilt && side == workload->edited)
        tell_past_causes(workload);
    tell_news(workload, side);
    rollouts_follow(workload, side, now);
    if (!history->rebuilt) {
        tell_past_pause(workload, side->controller);
        tell_past_scale(workload, side);
        if (workload->autoscaler && side == workload->serving)
            tell_past_autoscaling(workload, history);
        history->rebuilt = true;
    }
    EACH (const Cohort, cohort, side->cohorts)
        tell_pods(workload, side, cohort, now);
    /* Reading them is what brings their changes to this timeline. */
    EACH (const ConfigUse, use, side->author->template->uses)
        store_find(workload->store, workload, use->resource, use->name);
}

void narrate(Workload *workload, Time now)
{
    EACH (Side, side, workload->sides)
        narrate_side(workload, side, now);
}
