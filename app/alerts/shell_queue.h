/* Runs one shell command for each text that is queued, in order and one at a time, with the text on
 * its input. The command has no terminal and none of our descriptors. Nothing here blocks. */
#pragma once

#include <glib.h>

typedef struct {
    const char *command;
    guint timeout_millis; /* The command and its children are then killed. */
    guint most_waiting;   /* Beyond this, the oldest text is dropped. */
    /* Gets what went wrong, as the rest of a sentence about the command. */
    void (*failed)(const char *problem, void *data);
    void *data;
} ShellQueueSpec;

typedef struct ShellQueue ShellQueue;

ShellQueue *shell_queue_new(const ShellQueueSpec *spec);
/* Kills a command that still runs. */
void shell_queue_free(ShellQueue *queue);

void shell_queue_add(ShellQueue *queue, const char *text);
/* How many texts are waiting or being delivered. */
guint shell_queue_length(const ShellQueue *queue);
