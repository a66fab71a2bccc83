#include "app/commands/answers.h"

void answers_fail(Answers *answers, const Session *session, GError *error)
{
    if (!answers->errors)
        answers->errors = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    if (session_label(session))
        g_prefix_error(&error, "context %s: ", session_label(session));
    g_ptr_array_add(answers->errors, error);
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
