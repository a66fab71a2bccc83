#include "model/objects/event_class.h"

#include <string.h>

static bool has_any(const char *message, const char *const *parts)
{
    for (; message && *parts; parts++)
        if (strstr(message, *parts))
            return true;
    return false;
}

#define HAS_ANY(message, ...) has_any(message, (const char *const[]){__VA_ARGS__, NULL})

bool event_says_config_missing(const char *message)
{
    return HAS_ANY(message, "couldn't find key", "references non-existent") ||
           (HAS_ANY(message, "secret \"", "secrets \"", "configmap \"", "configmaps \"") &&
            HAS_ANY(message, "not found"));
}

/* Since 1.33 a volume in another zone reads "didn't match PersistentVolume's node affinity". */
bool event_says_claim_unusable(const char *message)
{
    return HAS_ANY(message, "ersistentVolume", "persistentvolume", "volume node affinity");
}

/* The message ends in "to 3 from 2" before 1.32, and in "from 2 to 3" since. */
int event_scaled_to(const Event *event)
{
    const char *to = g_strrstr(event->message, " to ");
    if (!to || !g_str_equal(event->reason, "ScalingReplicaSet"))
        return -1;
    return (int)MIN(g_ascii_strtoull(to + strlen(" to "), NULL, 10), G_MAXINT);
}
