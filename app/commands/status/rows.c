#include "app/commands/status/rows.h"

static int row_compare(gconstpointer one, gconstpointer other)
{
    const StatusRow *a = one, *b = other;
    int order = *a->twins_rank - *b->twins_rank;
    if (!order)
        order = g_strcmp0(a->workload->namespace, b->workload->namespace);
    return order ? order : g_strcmp0(a->workload->name, b->workload->name);
}

GArray *status_rows(const GPtrArray *parts)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(StatusRow));
    g_autoptr(GHashTable) ranks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    EACH (const ContextStatus, part, parts) {
        EACH (const Workload, workload, part->workloads) {
            g_autofree char *key = g_strconcat(workload->namespace, "/", workload->name, NULL);
            int own = workload_rank(workload), *rank = g_hash_table_lookup(ranks, key);
            if (!rank) {
                rank = g_memdup2(&own, sizeof own);
                g_hash_table_insert(ranks, g_steal_pointer(&key), rank);
            }
            *rank = MIN(*rank, own);
            g_array_append_vals(rows, &(StatusRow){part->session, workload, rank}, 1);
        }
    }
    if (parts->len > 1)
        g_array_sort(rows, row_compare);
    return rows;
}
