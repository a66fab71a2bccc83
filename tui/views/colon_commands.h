/* What may be typed after a colon. */
#pragma once

#include "tui/context.h"

typedef struct {
    const char *name;
    const char *others; /* Further spellings, separated by spaces. */
    const char *argument;
    const char *help;
    void (*run)(Ui *ui, const char *argument);
    /* Optional: adds the arguments that it knows of, as strings that the array frees. */
    void (*offer)(const Ui *ui, GPtrArray *words);
} TypedCommand;

/* The last one has no name. */
extern const TypedCommand typed_commands[];

void commands_open_prompt(Ui *ui);
/* Switches to all namespaces, or back to those that were watched before. */
void commands_toggle_namespaces(Ui *ui);
