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
/* Makes those three signals discard all further output, since a write to a full pipe would keep the
 * main loop from running. */
void interrupt_drop_output(void);
void interrupt_free(Interrupt *interrupt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Interrupt, interrupt_free)
