/* The commands that can be typed after a colon, such as `:ns` and `:sort`. */
#pragma once

#include "tui/context.h"

typedef struct {
    const char *name;
    const char *aliases; /* Aliases, separated by spaces. */
    const char *argument;
    const char *help;
    void (*run)(Ui *ui, const char *argument);
    /* Optional. Adds the arguments that Tab offers, as strings that `words` frees. */
    void (*offer)(const Ui *ui, GPtrArray *words);
} ColonCommand;

/* Ends with a command whose name is NULL. */
extern const ColonCommand colon_commands[];

void commands_open_prompt(Ui *ui);
/* Switches to all namespaces, or back to those that were watched before. */
void commands_toggle_namespaces(Ui *ui);
