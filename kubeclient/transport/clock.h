/* The server's time, kept on a clock that nobody can set. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Each is a clock's lead over kube_steady_time(). */
typedef struct {
    gint64 server, local;
} KubeClock;

/* Microseconds from some moment in the past. Unlike GLib's monotonic time, it counts sleep. */
gint64 kube_steady_time(void);

/* It starts out as the local clock. */
void kube_clock_init(KubeClock *clock);
/* The server's time at a kube_steady_time(), in microseconds since 1970. */
gint64 kube_clock_at(const KubeClock *clock, gint64 steady);
/* The server's time, in whole seconds, of a moment ago. */
void kube_clock_note_date(KubeClock *clock, gint64 seconds);
/* Whether the local clock has been set since the last call. */
bool kube_clock_take_step(KubeClock *clock);
