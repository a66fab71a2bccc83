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

/* False if the command still lacks its argument; nothing has then been done. */
bool commands_run(Ui *ui, const char *line);
/* The whole lines that `line` could become, sorted. */
GPtrArray *commands_complete(const Ui *ui, const char *line);

void commands_toggle_namespaces(Ui *ui);
