/* Collects what each context of a command could not answer, so that the rest is still printed. */
#pragma once

#include "app/cli/invocation.h"
#include "app/session/session.h"

typedef struct {
    guint given;       /* How many contexts have answered. */
    GPtrArray *errors; /* NULL while there is none. */
} Answers;

/* One context's answer, or NULL with an error. */
typedef gpointer (*AnswerFunc)(const Invocation *invocation, Session *session, GError **error);

/* Waits for the sessions, and returns the answers of those that give one. */
GPtrArray *answers_collect(Answers *answers, const Invocation *invocation, GPtrArray *sessions,
                           AnswerFunc ask, GDestroyNotify free_answer);

/* Takes `error`, and names the context in it if there are several. */
void answers_fail(Answers *answers, const Session *session, GError *error);

/* Prints and frees the errors, and returns the highest exit code. A NAME that another context has
 * is mentioned, but is no failure. */
ExitCode answers_finish(Answers *answers);
