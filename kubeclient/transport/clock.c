#include "kubeclient/transport/clock.h"

#include "util/os.h"

/* Clocks that differ by less than this agree. A Date header has whole seconds, and takes time to
 * arrive. */
#define TOLERANCE (2 * G_TIME_SPAN_SECOND)

gint64 kube_steady_time(void)
{
    return os_uptime();
}

static gint64 local_offset(void)
{
    return g_get_real_time() - kube_steady_time();
}

static bool agree(gint64 one, gint64 other)
{
    return ABS(one - other) <= TOLERANCE;
}

void kube_clock_init(KubeClock *clock)
{
    clock->server = clock->local = local_offset();
}

gint64 kube_clock_at(const KubeClock *clock, gint64 steady)
{
    return steady + clock->server;
}

void kube_clock_note_date(KubeClock *clock, gint64 seconds)
{
    gint64 server = seconds * G_TIME_SPAN_SECOND + G_TIME_SPAN_SECOND / 2 - kube_steady_time();
    gint64 local = local_offset();
    /* Prefer the local clock if it agrees with the server's, since it is more precise than a Date
     * header. */
    if (!agree(server, clock->server))
        clock->server = agree(server, local) ? local : server;
}

bool kube_clock_check_jump(KubeClock *clock)
{
    gint64 local = local_offset();
    if (agree(local, clock->local))
        return false;
    clock->local = local;
    return true;
}
