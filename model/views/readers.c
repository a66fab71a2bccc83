#include "model/views/readers.h"

#include <string.h>

#include "model/rules/rules.h"
#include "model/views/configs.h"
#include "model/workload/workload_private.h"

const char *reader_state_name(ReaderState state)
{
    static const char *const names[] = {
        [READER_MISSING] = "missing",       [READER_STALE] = "stale",
        [READER_RESTARTING] = "restarting", [READER_UNKNOWN] = "unknown",
        [READER_CURRENT] = "current",
    };
    return names[state];
}

static const ConfigUse *use_of(const Workload *workload, const Resource *resource, const char *name)
{
    EACH (const ConfigUse, use, workload->serving->template_source->template->uses)
        if (use->resource == resource && g_str_equal(use->name, name))
            return use;
    return NULL;
}

static bool restart_is_blocked(const Workload *workload)
{
    EACH (const Finding, finding, workload->findings)
        if (finding->code == FINDING_RESTART_BLOCKED)
            return true;
    return workload->paused || workload->state == STATE_STUCK;
}

static ReaderState state_with_old_pods(const Reader *reader, const ConfigUse *use,
                                       const ConfigObject *config)
{
    const Side *side = reader->workload->serving;
    if (rules_checksum_rules_out_change(side->template_source->template, config))
        return READER_UNKNOWN;
    bool replaced = !revision_pods_older_than(side->current, config_changed_for(config, use));
    return (replaced || reader->reloader) && !restart_is_blocked(reader->workload)
               ? READER_RESTARTING
               : READER_STALE;
}

static Reader *reader_new(Workload *workload, const ConfigUse *use)
{
    static const ReaderState states[] = {
        [FRESHNESS_UNKNOWN] = READER_UNKNOWN, [FRESHNESS_MISSING] = READER_MISSING,
        [FRESHNESS_CURRENT] = READER_CURRENT, [FRESHNESS_REFRESHED] = READER_CURRENT,
        [FRESHNESS_STALE] = READER_STALE,
    };
    g_autoptr(GPtrArray) rows = view_configs(workload);
    guint index = 0;
    g_ptr_array_find(workload->serving->template_source->template->uses, use, &index);
    const ConfigRow *row = rows->pdata[index];
    const ConfigObject *config = each_at(
        workload_lookup(workload, use->resource->plural, workload->namespace, use->name), 0);
    const Actor *reloader =
        config ? rules_reloader(workload->serving, config, workload_actors(workload)) : NULL;
    Reader reader = {workload, states[row->freshness], use->at_start, row->stale_pods,
                     reloader ? reloader->id : NULL};
    if (config && reader.state == READER_STALE)
        reader.state = state_with_old_pods(&reader, use, config);
    return g_memdup2(&reader, sizeof reader);
}

static int by_state(gconstpointer one, gconstpointer other)
{
    const Reader *a = *(Reader *const *)one, *b = *(Reader *const *)other;
    int order = (int)a->state - (int)b->state;
    order = order ? order : strcmp(a->workload->name, b->workload->name);
    return order ? order : workload_compare(&a->workload, &b->workload);
}

GPtrArray *view_readers(const GPtrArray *workloads, const Resource *resource, const char *namespace,
                        const char *name)
{
    GPtrArray *readers = g_ptr_array_new_with_free_func(g_free);
    EACH (Workload, workload, workloads) {
        const ConfigUse *use = !workload->deleted && g_str_equal(workload->namespace, namespace)
                                   ? use_of(workload, resource, name)
                                   : NULL;
        if (use)
            g_ptr_array_add(readers, reader_new(workload, use));
    }
    g_ptr_array_sort(readers, by_state);
    return readers;
}

static void count_pods(NodeTenant *tenant, const GPtrArray *pods, const char *node)
{
    EACH (const Pod, pod, pods) {
        bool here = pod->state != POD_FINISHED && !g_strcmp0(pod->node, node);
        tenant->pods += here;
        tenant->ready += here && pod->state == POD_READY;
        tenant->ready_elsewhere += !here && pod->state == POD_READY;
    }
}

GPtrArray *view_node_workloads(const GPtrArray *workloads, const char *node)
{
    GPtrArray *tenants = g_ptr_array_new_with_free_func(g_free);
    EACH (Workload, workload, workloads) {
        NodeTenant tenant = {workload};
        EACH (const Side, side, workload->sides)
            EACH (const RevisionPods, revision, side->revisions)
                count_pods(&tenant, revision->pods, node);
        if (tenant.pods)
            g_ptr_array_add(tenants, g_memdup2(&tenant, sizeof tenant));
    }
    return tenants;
}
