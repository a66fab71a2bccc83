/* While an Interrupt exists, SIGINT and SIGTERM wake the main loop and do not end the process. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    bool received;
    guint sources[3];
} Interrupt;

Interrupt *interrupt_new(void);
/* Takes SIGHUP in the same way, unless it is ignored, as under nohup. */
void interrupt_add_hangup(Interrupt *interrupt);
void interrupt_free(Interrupt *interrupt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Interrupt, interrupt_free)
