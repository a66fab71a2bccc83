#include "app/common/interrupt.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <unistd.h>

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

static void (*glib_handler)(int number);

/* A write that the signal has interrupted starts again, and now goes nowhere. */
static void drop_output(int number)
{
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    close(nowhere);
    glib_handler(number);
}

void interrupt_drop_output(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (guint i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) || action.sa_handler == SIG_IGN)
            continue;
        glib_handler = action.sa_handler;
        action.sa_handler = drop_output;
        sigaction(numbers[i], &action, NULL);
    }
}

void interrupt_free(Interrupt *interrupt)
{
    for (guint i = 0; i < G_N_ELEMENTS(interrupt->sources); i++)
        g_clear_handle_id(&interrupt->sources[i], g_source_remove);
    g_free(interrupt);
}
