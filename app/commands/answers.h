/* Collects what each context of a command could not answer, so that the rest is still printed. */
#pragma once

#include "app/session/session.h"

typedef struct {
    guint given;       /* How many contexts have answered. */
    GPtrArray *errors; /* NULL while there is none. */
} Answers;

/* Takes `error`, and names the context in it if there are several. */
void answers_fail(Answers *answers, const Session *session, GError *error);

/* Prints and frees the errors, and returns the highest exit code. A NAME that another context has
 * is mentioned, but is no failure. */
ExitCode answers_finish(Answers *answers);
