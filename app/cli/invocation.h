/* The parsed and checked command line. */
#pragma once

#include "app/cli/command.h"
#include "app/cli/options.h"
#include "app/session/session.h"

/* One run of the program. The invocation outlives every session. */
struct Invocation {
    const char *program; /* "rollscope" or "kubectl rollscope" */
    const Command *command;
    char **arguments; /* The words after the command's name. */
    Options options;
    Settings *settings;
};

/* Reads and checks `argv`, but not the settings. Clear the invocation in either case. */
bool invocation_parse(Invocation *invocation, char **argv, GError **error);
void invocation_clear(Invocation *invocation);

/* The session that the command and its flags call for. The result points into `invocation`. */
SessionOptions invocation_session_options(const Invocation *invocation, SessionMode mode);
/* Calls session_new() with those options. */
Session *invocation_open_session(const Invocation *invocation, SessionMode mode, GError **error);
/* Calls session_set_new() with them, for a command with FLAGS_CONTEXTS. */
GPtrArray *invocation_open_sessions(const Invocation *invocation, SessionMode mode, GError **error);
