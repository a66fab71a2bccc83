#include "model/actions/pause.h"

#include "model/actions/handback.h"

bool pause_switch(Draft *draft, const char *flag)
{
    bool pausing = draft->preview->type == ACTION_PAUSE;
    if (lookup_bool(lookup(draft->raw, "spec"), flag) == pausing) {
        draft_refuse(draft, pausing ? "It is paused already." : "It is not paused.");
        return false;
    }

    /* A write that only removes a field leaves no trace of its author. change-cause will not do
     * here: it would replace the record of why the running revision came. */
    if (!pausing)
        patch_set(draft->patch, PATH("metadata", "annotations", PAUSE_RESUMED_AT),
                  draft_stamp(draft, NULL));
    /* Nor does one whose field is handed back. */
    g_autofree char *field = g_strconcat("f:", flag, NULL);
    if (pausing && handback_is_applied(draft->raw, PATH("f:spec", field)))
        patch_set(draft->patch, PATH("metadata", "annotations", NOTE_PAUSED_AT),
                  draft_stamp(draft, NULL));
    else if (lookup_key(draft->raw, "metadata.annotations", NOTE_PAUSED_AT))
        patch_set(draft->patch, PATH("metadata", "annotations", NOTE_PAUSED_AT), NULL);
    draft_set(draft, PATH("spec", flag), pausing ? json_object_new_boolean(true) : NULL);
    return true;
}
