#include "model/views/cells.h"

#include <string.h>

const char *const column_names[] = {"namespace", "name", "state",  "ready",   "avail", "new",
                                    "want",      "rev",  "change", "finding", NULL};

static char *count_text(int count)
{
    return count < 0 ? g_strdup("?") : g_strdup_printf("%d", count);
}

char *cell_actor(const char *actor, Certainty certainty)
{
    bool doubted = actor && certainty == CERTAINTY_LIKELY && !g_str_equal(actor, ACTOR_UNKNOWN);
    return g_strconcat(actor ? actor : "", doubted ? "?" : "", NULL);
}

/* Deployments go unmarked; any other kind shows the shortest of its words. */
static char *name_text(const Workload *workload)
{
    const Kind *kind = workload->edited->kind;
    if (kind->is_default)
        return g_strdup(workload->name);
    g_auto(GStrv) words = g_strsplit(kind->cli_names, " ", -1);
    const char *shortest = words[0];
    for (char **word = words; *word; word++)
        shortest = strlen(*word) < strlen(shortest) ? *word : shortest;
    return g_strdup_printf("%s/%s", shortest, workload->name);
}

static char *state_text(const Workload *workload)
{
    const CanaryProgress *canary = workload->canary;
    const char *doubt = workload->stale_since ? "?" : "";
    if (!canary || !canary->running || workload->state < STATE_ROLLING ||
        workload->state == STATE_PAUSED)
        return g_strconcat(workload_state_name(workload->state), doubt, NULL);
    if (canary->weight > 0)
        return g_strdup_printf("canary %d%%%s", canary->weight, doubt);
    if (canary->step >= 0 && canary->steps > 0)
        return g_strdup_printf("canary %d/%d%s", canary->step, canary->steps, doubt);
    return g_strconcat("canary", doubt, NULL);
}

const Counts *cell_newest_counts(const Workload *workload)
{
    bool in_canary = workload->canary && workload->canary->running;
    return in_canary ? &workload->edited->counts : &workload->serving->counts;
}

char *cell_text(const Workload *workload, Column column)
{
    const Counts *counts = &workload->serving->counts;
    const Finding *worst = workload_worst(workload);
    switch (column) {
    case COLUMN_NAMESPACE:
        return g_strdup(workload->namespace);
    case COLUMN_NAME:
        return name_text(workload);
    case COLUMN_STATE:
        return state_text(workload);
    case COLUMN_READY:
        return count_text(counts->ready);
    case COLUMN_AVAILABLE:
        return count_text(counts->available);
    case COLUMN_NEW: {
        g_autofree char *ready = count_text(cell_newest_counts(workload)->updated_ready);
        g_autofree char *total = count_text(cell_newest_counts(workload)->updated);
        return g_strconcat(ready, "/", total, NULL);
    }
    case COLUMN_WANTED:
        return count_text(counts->desired);
    case COLUMN_REVISION:
        if (workload->kind->runs_jobs)
            return g_strdup("-");
        return count_text(workload->revision ? workload->revision : -1);
    default:
        return g_strdup(worst && column == COLUMN_FINDING ? finding_type(worst->code)->title : "");
    }
}
