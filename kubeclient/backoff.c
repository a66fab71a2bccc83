#include "kubeclient/backoff.h"

guint kube_backoff_next(KubeBackoff *backoff, guint floor_ms)
{
    guint doubled = CLAMP(backoff->base_ms * 2, KUBE_BACKOFF_FIRST_MS, KUBE_BACKOFF_CAP_MS);
    backoff->base_ms = MAX(doubled, floor_ms);
    return backoff->base_ms + (guint)g_random_int_range(0, (gint32)backoff->base_ms);
}

void kube_backoff_note_health(KubeBackoff *backoff, GTimeSpan lasted)
{
    if (lasted >= KUBE_BACKOFF_HEALTHY)
        backoff->base_ms = 0;
}
