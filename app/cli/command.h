/* What a command is, and how to look one up. */
#pragma once

#include "app/cli/flags.h"
#include "app/common/error.h"

typedef struct Command Command;
typedef struct Invocation Invocation;

/* How the parser and the dispatcher treat a command, apart from its flags. */
typedef enum {
    COMMAND_RAW_ARGUMENTS = 1 << 0, /* The words after the command's name are not parsed. */
    COMMAND_NO_SETTINGS = 1 << 1, /* The settings are not loaded, so broken ones do not stop it. */
    COMMAND_RECORDS = 1 << 2,     /* The command always writes a recording. */
} CommandTrait;

struct Command {
    const char *name;      /* "" for the dashboard. */
    const char *arguments; /* "NAME", "[NAME]", "NAME...", "FILE": sets how many are allowed. */
    ExitCode (*run)(const Invocation *invocation);
    unsigned flags;       /* FlagGroup */
    const char *summary;  /* NULL hides the command from the help. */
    const char *details;  /* A paragraph. */
    const char *examples; /* One a line, without the program's name. */
    unsigned traits;      /* CommandTrait */
};

/* Returns NULL past the last command. Defined with the table, in app/commands/table.c. */
const Command *command_at(guint index);
const Command *command_named(const char *name);

bool command_takes(const Command *command, const Flag *flag);

/* The command that `word` may be a typo for, or NULL. */
const char *command_suggestion(const char *word);
/* Sets a usage error for an unknown command, and returns false. */
bool command_refuse(const char *word, GError **error);
