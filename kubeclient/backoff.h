/* Exponential back-off with jitter, so that many clients do not retry at the same moment. */
#pragma once

#include <glib.h>

#define KUBE_BACKOFF_FIRST_MS 800
#define KUBE_BACKOFF_CAP_MS 30000
#define KUBE_BACKOFF_HEALTHY (10 * G_TIME_SPAN_SECOND)

/* A zeroed KubeBackoff starts from the shortest wait. */
typedef struct {
    guint base_ms;
} KubeBackoff;

/* Returns the next wait in milliseconds. The base wait doubles up to the cap, and is at least
 * `floor_ms`. A random part of up to the same length is added. */
guint kube_backoff_next(KubeBackoff *backoff, guint floor_ms);
/* Resets the back-off if the connection `lasted` long enough, so that one that keeps breaking keeps
 * its long waits. */
void kube_backoff_note_health(KubeBackoff *backoff, GTimeSpan lasted);
