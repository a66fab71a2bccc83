#include "model/queries/events.h"

#include <string.h>

#include "model/graph/edges.h"
#include "model/workload/workload_private.h"

#define CLAIM "PersistentVolumeClaim"

typedef struct {
    const Workload *workload;
    GSequence *newest; /* EventRow, the oldest first. */
    guint most;
    guint count;
    GHashTable *seen;   /* Each object's array of Events, and each Event that has `about`. */
    GHashTable *pods;   /* Their names. */
    GHashTable *claims; /* The names that the templates mount. */
} Gathering;

static void event_row_free(gpointer row)
{
    g_free(((EventRow *)row)->object);
    g_free(row);
}

static int oldest_first(gconstpointer one, gconstpointer other, G_GNUC_UNUSED gpointer data)
{
    return event_compare(&((const EventRow *)one)->event, &((const EventRow *)other)->event);
}

/* Only the newest are kept and sorted, since every frame gathers them and there may be many. */
static void add_event(Gathering *gathering, const Event *event, const char *kind, const char *name)
{
    if (event->about && !g_hash_table_add(gathering->seen, (Event *)event))
        return;
    if (gathering->count++ >= gathering->most) {
        GSequenceIter *oldest = g_sequence_get_begin_iter(gathering->newest);
        if (oldest_first(&(EventRow){event}, g_sequence_get(oldest), NULL) <= 0)
            return;
        event_row_free(g_sequence_get(oldest));
        g_sequence_remove(oldest);
    }
    g_autofree char *word = g_ascii_strdown(g_str_equal(kind, CLAIM) ? "pvc" : kind, -1);
    g_sequence_insert_sorted(gathering->newest,
                             BOXED(EventRow, event, g_strjoin("/", word, name, NULL)), oldest_first,
                             NULL);
}

static void add_object(Gathering *gathering, const Object *object)
{
    const GPtrArray *events = workload_lookup(gathering->workload, INDEX_EVENTS, NULL, object->uid);
    if (!events || !g_hash_table_add(gathering->seen, (GPtrArray *)events))
        return;
    EACH_REVERSED (const Event, event, events)
        add_event(gathering, event, object->resource->kind, object->name);
}

/* Events about a cluster-scoped object are in the namespace `default`. */
static void add_named(ObjectRef object, gpointer data)
{
    Gathering *gathering = data;
    const char *kind = object.resource->kind;
    if (!kind)
        return;
    EACH (const Event, event,
          workload_lookup(gathering->workload, INDEX_EVENTS_OF_KIND,
                          object.namespace ? object.namespace : "default", kind))
        if (g_str_equal(event->about, object.name))
            add_event(gathering, event, kind, object.name);
}

static void add_side(Gathering *gathering, const Side *side)
{
    add_object(gathering, &side->object->meta);
    EACH (const RevisionPods, revision, side->revisions) {
        add_object(gathering, revision->job ? &revision->job->meta : &revision->object->meta);
        EACH (const Pod, pod, revision->pods) {
            add_object(gathering, &pod->meta);
            g_hash_table_add(gathering->pods, pod->meta.name);
        }
    }
    EACH_FIELD_WITH_PREFIX (field, side->template_source->template->fields, "volumes[")
        if (g_str_has_suffix(field->path, ".persistentVolumeClaim.claimName"))
            g_hash_table_add(gathering->claims, field->value);
}

/* A StatefulSet's claim is named after its template and its pod. The longest name that is a pod's
 * decides, since data-old-db-0 may belong to old-db-0. */
static bool is_claim_of_pod(const Gathering *gathering, const char *claim)
{
    const Workload *workload = gathering->workload;
    for (const char *dash = strchr(claim, '-'); dash; dash = strchr(dash + 1, '-')) {
        if (g_hash_table_contains(gathering->pods, dash + 1))
            return true;
        if (each_at(workload_lookup(workload, "pods", workload->namespace, dash + 1), 0))
            return false;
    }
    return false;
}

/* The claim of an ephemeral volume is named after its pod and that volume. */
static bool is_ephemeral_claim(const Gathering *gathering, const char *claim)
{
    const Fields *template = gathering->workload->serving->template_source->template->fields;
    for (const char *dash = strchr(claim, '-'); dash; dash = strchr(dash + 1, '-')) {
        g_autofree char *pod = g_strndup(claim, (gsize)(dash - claim));
        g_autofree char *path = g_strdup_printf("volumes[%s].ephemeral", dash + 1);
        FieldRange volume = fields_with_prefix(template, path);
        if (volume.first != volume.end && g_hash_table_contains(gathering->pods, pod))
            return true;
    }
    return false;
}

static void put_first(gpointer row, gpointer rows)
{
    g_ptr_array_insert(rows, 0, row);
}

GPtrArray *view_events(const Workload *workload, guint most, guint *count)
{
    g_autoptr(GSequence) newest = g_sequence_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) pods = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) claims = g_hash_table_new(g_str_hash, g_str_equal);
    Gathering gathering = {workload, newest, most, 0, seen, pods, claims};
    EACH (const Side, side, workload->sides)
        add_side(&gathering, side);
    EACH (const Event, event,
          workload_lookup(workload, INDEX_EVENTS_OF_KIND, workload->namespace, CLAIM))
        if (g_hash_table_contains(claims, event->about) ||
            is_claim_of_pod(&gathering, event->about) ||
            is_ephemeral_claim(&gathering, event->about))
            add_event(&gathering, event, CLAIM, event->about);
    if (workload->canary) {
        EACH (const Event, event, workload->canary->messages)
            add_event(&gathering, event, workload->kind->name, workload->canary->name);
    }
    edges_each(workload, EDGE_ANY & ~(EDGE_OWNS | EDGE_SHIPPED_BY), add_named, &gathering);
    GPtrArray *rows = g_ptr_array_new_with_free_func(event_row_free);
    g_sequence_foreach(newest, put_first, rows);
    *count = gathering.count;
    return rows;
}
