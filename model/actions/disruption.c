#include "model/actions/disruption.h"

#include "model/actions/batch_request.h"

static void warn_of_single_replicas(const GPtrArray *workloads, GPtrArray *warnings)
{
    g_autoptr(GPtrArray) singles = g_ptr_array_new();
    EACH (const Workload, workload, workloads)
        if (workload->serving->counts.desired == 1)
            g_ptr_array_add(singles, workload->name);
    g_autofree char *names = batch_list_names(singles);
    if (singles->len)
        g_ptr_array_add(warnings,
                        g_strdup_printf("A single replica, with no pod to spare: %s.", names));
}

void disruption_warn(const GPtrArray *workloads, GPtrArray *warnings)
{
    warn_of_single_replicas(workloads, warnings);
}
