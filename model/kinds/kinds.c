#include "model/kinds/kinds.h"

#include "model/event.h"
#include "model/inquiry.h"

static const Kind *const kinds[] = {
    &kind_deployment, &kind_statefulset, &kind_daemonset, &kind_argo, &kind_flagger,
};

const Kind *kind_at(guint index)
{
    return index < G_N_ELEMENTS(kinds) ? kinds[index] : NULL;
}

char *kinds_manager_of(json_object *cleaned, const char *field)
{
    EACH_ITEM (entry, lookup(cleaned, "metadata.managedFields")) {
        if (lookup(lookup(entry, "fieldsV1"), field))
            return lookup_shared(entry, "manager");
    }
    return NULL;
}

const char *kinds_actor(const Update *update, const char *manager)
{
    if (!manager)
        return ACTOR_UNKNOWN;
    const Actor *actor = actors_match(store_options(update->store)->actors, BY_MANAGER, manager);
    return actor ? actor->id : g_intern_string(manager);
}

void kinds_tell(const Update *update, EntryType type, const char *actor, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *summary = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    store_tell(update->store, update->after,
               &(Entry){.time = update->time,
                        .type = type,
                        .certainty = update->watched ? CERTAINTY_SEEN : CERTAINTY_REBUILT,
                        .actor = actor,
                        .summary = summary});
}

/* Within one second, the order of their names, which end in the time in nanoseconds. */
static int compare_events(gconstpointer one, gconstpointer other)
{
    const Event *first = *(Event *const *)one;
    const Event *second = *(Event *const *)other;
    if (first->last != second->last)
        return first->last < second->last ? -1 : 1;
    return strcmp(first->object.name, second->object.name);
}

void kinds_gather_messages(Workload *workload, const Object *about)
{
    GPtrArray *messages = workload->canary->messages;
    EACH (Event, event, store_read(workload->store, workload, PLACE_EVENTS, NULL, about->uid))
        g_ptr_array_add(messages, event);
    g_ptr_array_sort(messages, compare_events);
}

void kinds_settle_state(Inquiry *inquiry)
{
    Workload *workload = inquiry->workload;
    if (workload->state <= STATE_DEGRADED)
        return;
    if (workload->paused)
        workload->state = STATE_PAUSED;
    else if (workload->verdict == VERDICT_REJECTED ||
             inquiry_raised(inquiry, FINDING_CANARY_HALTED) ||
             inquiry_raised(inquiry, FINDING_PROMOTED_UNREADY))
        workload->state = STATE_STUCK;
    else if (workload->verdict == VERDICT_PENDING)
        workload->state = STATE_ROLLING;
}
