#include "model/actions/pause.h"

#include "model/actions/handback.h"

bool pause_switch(PlanBuilder *builder, const char *flag)
{
    bool pausing = builder->preview->type == ACTION_PAUSE;
    if (lookup_bool(lookup(builder->raw, "spec"), flag) == pausing) {
        plan_refuse(builder, pausing ? "It is paused already." : "It is not paused.");
        return false;
    }

    /* A write that only removes a field leaves no trace of its author. change-cause will not do
     * here: it would replace the record of why the running revision came. */
    if (!pausing)
        patch_set(builder->patch, PATH("metadata", "annotations", PAUSE_RESUMED_AT),
                  plan_stamp(builder, NULL));
    /* Nor does one whose field is handed back. */
    g_autofree char *field = g_strconcat("f:", flag, NULL);
    if (pausing && handback_is_applied(builder->raw, PATH("f:spec", field)))
        patch_set(builder->patch, PATH("metadata", "annotations", NOTE_PAUSED_AT),
                  plan_stamp(builder, NULL));
    else if (lookup_key(builder->raw, "metadata.annotations", NOTE_PAUSED_AT))
        patch_set(builder->patch, PATH("metadata", "annotations", NOTE_PAUSED_AT), NULL);
    plan_set(builder, PATH("spec", flag), pausing ? json_object_new_boolean(true) : NULL);
    return true;
}
