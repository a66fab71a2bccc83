#include "model/actions/pause.h"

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
    draft_set(draft, PATH("spec", flag), pausing ? json_object_new_boolean(true) : NULL);
    return true;
}
