/* How long to wait before trying again, so that many clients never return all at once. */
#pragma once

#include <glib.h>

#define KUBE_BACKOFF_FIRST_MS 800
#define KUBE_BACKOFF_CAP_MS 30000
#define KUBE_BACKOFF_HEALTHY (10 * G_TIME_SPAN_SECOND)

/* Zero it to start over. */
typedef struct {
    guint base_ms;
} KubeBackoff;

/* The base doubles up to the cap, from no less than `floor_ms`; up to as much again is added at
 * random. */
guint kube_backoff_next(KubeBackoff *backoff, guint floor_ms);
/* It starts over if all went well for long enough. A link that flaps keeps its long waits. */
void kube_backoff_note_health(KubeBackoff *backoff, GTimeSpan lasted);
