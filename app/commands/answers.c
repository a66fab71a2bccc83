#include "app/commands/answers.h"
#include "app/session/session_set.h"

void answers_fail(Answers *answers, const Session *session, GError *error)
{
    if (!answers->errors)
        answers->errors = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    if (session_label(session))
        g_prefix_error(&error, "context %s: ", session_label(session));
    g_ptr_array_add(answers->errors, error);
}

GPtrArray *answers_collect(Answers *answers, const Invocation *invocation, GPtrArray *sessions,
                           AnswerFunc ask, GDestroyNotify free_answer)
{
    session_set_wait(sessions);
    GPtrArray *given = g_ptr_array_new_with_free_func(free_answer);
    EACH (Session, session, sessions) {
        GError *error = NULL;
        gpointer answer = ask(invocation, session, &error);
        if (answer)
            g_ptr_array_add(given, answer);
        else
            answers_fail(answers, session, error);
    }
    answers->given = given->len;
    return given;
}

ExitCode answers_finish(Answers *answers)
{
    g_autoptr(GPtrArray) errors = g_steal_pointer(&answers->errors);
    ExitCode highest = EXIT_DONE;
    EACH (const GError, error, errors) {
        ExitCode code = error_report(error);
        if (!answers->given || !g_error_matches(error, APP_ERROR, APP_ERROR_NOT_FOUND))
            highest = MAX(highest, code);
    }
    return highest;
}
