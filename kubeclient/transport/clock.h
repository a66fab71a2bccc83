/* Tracks the server's time as an offset from a steady clock, so that setting the local clock does
 * not affect it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The offsets of the server's clock and of the local clock from kube_steady_time(). */
typedef struct {
    gint64 server, local;
} KubeClock;

/* Returns the steady time: microseconds from an arbitrary start. Unlike GLib's monotonic time, it
 * advances while the machine sleeps. */
gint64 kube_steady_time(void);

/* Until a Date header arrives, the server's time is taken to be the local time. */
void kube_clock_init(KubeClock *clock);
/* Converts a steady time to the server's time, in microseconds since 1970. */
gint64 kube_clock_at(const KubeClock *clock, gint64 steady);
/* Corrects the clock from a Date header that has just arrived. */
void kube_clock_note_date(KubeClock *clock, gint64 seconds);
/* Whether the local clock has been set since the last call. */
bool kube_clock_check_jump(KubeClock *clock);
