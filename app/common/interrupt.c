#include "app/common/interrupt.h"

#include <glib-unix.h>

static gboolean on_signal(gpointer data)
{
    Interrupt *interrupt = data;
    interrupt->received = true;
    return G_SOURCE_CONTINUE;
}

Interrupt *interrupt_new(void)
{
    Interrupt *interrupt = g_new0(Interrupt, 1);
    interrupt->sources[0] = g_unix_signal_add(SIGINT, on_signal, interrupt);
    interrupt->sources[1] = g_unix_signal_add(SIGTERM, on_signal, interrupt);
    return interrupt;
}

void interrupt_add_hangup(Interrupt *interrupt)
{
    struct sigaction present;
    if (sigaction(SIGHUP, NULL, &present) == 0 && present.sa_handler != SIG_IGN)
        interrupt->sources[2] = g_unix_signal_add(SIGHUP, on_signal, interrupt);
}

void interrupt_free(Interrupt *interrupt)
{
    for (guint i = 0; i < G_N_ELEMENTS(interrupt->sources); i++)
        g_clear_handle_id(&interrupt->sources[i], g_source_remove);
    g_free(interrupt);
}
