#include "model/views/configs.h"

#include "model/workload/workload_private.h"

static void config_row_free(gpointer data)
{
    ConfigRow *row = data;
    g_free(row->name);
    g_free(row->version);
    g_free(row);
}

static void describe_config(ConfigRow *row, const Workload *workload, const ConfigObject *config,
                            const ConfigUse *use)
{
    row->managed_by = config->managed_by ? config->managed_by->id : NULL;
    row->version =
        config->version ? digest_aliases_show(workload->aliases, config->version, NULL) : NULL;
    row->created = config->meta.created;
    row->changed = config->changed;
    row->author = config->author;
    row->stale_before = config_changed_for(config, use);
    int doubtful = 0;
    EACH (const RevisionPods, revision, workload->serving->revisions) {
        row->stale_pods += revision_pods_older_than(revision, row->stale_before);
        doubtful += revision_pods_older_than(revision, config->refreshed);
    }
    if (!row->at_start)
        row->freshness = FRESHNESS_REFRESHED;
    else if (workload_knows_pods(workload, workload->serving))
        row->freshness = row->stale_pods ? FRESHNESS_STALE
                         : doubtful      ? FRESHNESS_UNKNOWN
                                         : FRESHNESS_CURRENT;
}

GPtrArray *view_configs(const Workload *workload)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(config_row_free);
    EACH (const ConfigUse, use, workload->serving->template_source->template->uses) {
        ConfigRow row = {use->resource->kind, g_strdup(use->name), use->at_start,
                         .author = {ACTOR_UNKNOWN}};
        const ConfigObject *config = each_at(
            workload_lookup(workload, use->resource->plural, workload->namespace, use->name), 0);
        if (config)
            describe_config(&row, workload, config, use);
        else if (workload_knows(workload, use->resource))
            row.freshness = FRESHNESS_MISSING;
        g_ptr_array_add(rows, g_memdup2(&row, sizeof row));
    }
    return rows;
}

bool view_pod_is_stale(const GPtrArray *configs, const Pod *pod)
{
    EACH (const ConfigRow, row, configs)
        if (row->freshness == FRESHNESS_STALE && pod_is_active(pod) && pod->started &&
            pod->started < row->stale_before)
            return true;
    return false;
}
