#include "model/objects/event.h"

#include "model/store/store.h"
#include "util/each.h"
#include "util/intern.h"
#include "util/json_path.h"

static void event_clear(gpointer data)
{
    Event *event = data;
    shared_unref(event->reason);
    shared_unref(event->message);
}

static char *shared_or_empty(json_object *cleaned, const char *path)
{
    char *text = lookup_shared(cleaned, path);
    return text ? text : shared_new("");
}

/* The old and the new Event API each fill their own members. */
static void read_times(Event *event, json_object *cleaned)
{
    Time first = lookup_time(cleaned, "firstTimestamp");
    first = first ? first : lookup_time(cleaned, "eventTime");
    event->first = first ? first : event->object.created;
    Time last = lookup_time(cleaned, "lastTimestamp");
    last = last ? last : lookup_time(cleaned, "series.lastObservedTime");
    event->last = MAX(last, event->first);
    int count = lookup_int(cleaned, lookup(cleaned, "series") ? "series.count" : "count");
    event->count = MAX(count, 1);
}

static Object *read_event(json_object *cleaned)
{
    const char *about = lookup_text(cleaned, "involvedObject.uid");
    bool warning = lookup_is(cleaned, "type", "Warning");
    /* "Pulled" and "Started" are most of a cluster's Events, and the pod itself says as much. */
    if (!about || (!warning && lookup_is(cleaned, "involvedObject.kind", "Pod")))
        return NULL;
    Event *event =
        object_new(sizeof *event, cleaned, place_of(PLACE_EVENTS, NULL, about), event_clear);
    event->reason = shared_or_empty(cleaned, "reason");
    event->message = shared_or_empty(cleaned, "message");
    event->warning = warning;
    read_times(event, cleaned);
    return &event->object;
}

static void event_update(const Update *update)
{
    Event *before = (Event *)update->before, *after = (Event *)update->after;
    if (!after)
        return;
    bool repeated = !before || before->count != after->count || before->last != after->last;
    after->watched = repeated ? update->watched : before->watched;
    after->told = !repeated && before->told;
}

const Event *event_latest(const GPtrArray *events, const char *reasons)
{
    const Event *latest = NULL;
    EACH (const Event, event, events)
        if (text_among(event->reason, reasons) && (!latest || event_compare(&latest, &event) < 0))
            latest = event;
    return latest;
}

int event_compare(gconstpointer one, gconstpointer other)
{
    const Event *a = *(Event *const *)one, *b = *(Event *const *)other;
    if (a->last != b->last)
        return a->last < b->last ? -1 : 1;
    return g_strcmp0(a->object.name, b->object.name); /* A name ends in a finer time. */
}

Entry *event_entry(const Event *event, EntryType type, const char *actor, const char *summary)
{
    Author author = {actor, event->watched ? CERTAINTY_SEEN : CERTAINTY_REBUILT};
    return entry_new(type, event->last, author,
                     event->count == 1 || event->watched
                         ? g_strdup(summary)
                         : g_strdup_printf("%s (the last of %d in %s)", summary, event->count,
                                           text_span(event->last - event->first).text));
}

const Resource resource_events = {
    .plural = "events",
    .api = "/api/v1",
    .shape = SHAPE_IDENTITY
    "deletionTimestamp},involvedObject{kind,uid},type,reason,message,count,firstTimestamp,"
    "lastTimestamp,eventTime,series",
    .read = read_event,
    .update = event_update,
};
