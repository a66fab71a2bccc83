/* Takes the terminal over, reads its keys, and gives it back however the program ends or stops.
 * A process has at most one. */
#pragma once

#include "tui/term/input.h"

typedef struct {
    void (*pressed)(const GArray *events, void *data);
    /* It was resized or taken back, and must be drawn anew. */
    void (*exposed)(void *data);
    /* It went away, or a signal asks the program to end. */
    void (*ended)(void *data);
    void *data;
} TerminalHandler;

typedef struct {
    bool true_color; /* Use it if the terminal has it. */
    bool may_suspend;
} TerminalOptions;

typedef struct Terminal Terminal;

Terminal *terminal_open(const TerminalOptions *options, const TerminalHandler *handler,
                        GError **error);
void terminal_close(Terminal *terminal);

/* Nothing may be drawn while it is lent. What is typed in between is the borrower's. */
void terminal_lend(Terminal *terminal);
void terminal_reclaim(Terminal *terminal);
bool terminal_is_lent(const Terminal *terminal);

/* Stops the process, and returns once it is continued. */
void terminal_suspend(Terminal *terminal);
/* Forgets what the screen holds, and looks at its size again. */
void terminal_reset(Terminal *terminal);

/* Through OSC 52, which also works over SSH. A terminal that lacks it says nothing. */
void terminal_copy(const Terminal *terminal, const char *text);
void terminal_ring(const Terminal *terminal);
