/* The commands. One table feeds dispatch, the help, the manual and completion. */
#pragma once

#include "app/cli/options.h"
#include "app/common/error.h"
#include "app/common/settings.h"

typedef struct Command Command;

/* One run of the program. It outlives every session. */
typedef struct {
    const char *program; /* "rollscope" or "kubectl rollscope" */
    const Command *command;
    char **arguments; /* The words after the command's name; as many as it allows. */
    Options options;
    Settings *settings;
} Invocation;

struct Command {
    const char *name;      /* "" for the dashboard. */
    const char *arguments; /* "NAME", "[NAME]", "NAME...", "FILE": also checks their number. */
    ExitCode (*run)(const Invocation *invocation);
    unsigned flags;       /* FlagGroup */
    const char *summary;  /* NULL hides it. */
    const char *details;  /* A paragraph. */
    const char *examples; /* One a line, without the program's name. */
};

/* NULL past the last. */
const Command *command_at(guint index);
const Command *command_named(const char *name);

bool command_takes(const Command *command, const Flag *flag);

/* The command that `word` may be a slip for, or NULL. */
const char *command_meant(const char *word);
/* Sets a usage error for an unknown command, and returns false. */
bool command_refuse(const char *word, GError **error);
