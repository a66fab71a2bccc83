#include "app/cli/command.h"

#include "util/spelling.h"

const Command *command_named(const char *name)
{
    const Command *command;
    for (guint i = 0; (command = command_at(i)); i++)
        if (g_str_equal(command->name, name))
            return command;
    return NULL;
}

bool command_takes(const Command *command, const Flag *flag)
{
    return flag->group & (command->flags | FLAGS_COMMON | FLAGS_CONNECTION);
}

const char *command_suggestion(const char *word)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const Command *command;
    for (guint i = 0; (command = command_at(i)); i++)
        if (*command->name && command->summary)
            g_ptr_array_add(names, (gpointer)command->name);
    g_ptr_array_add(names, NULL);
    return spelling_typo(word, (const char *const *)names->pdata);
}

bool command_refuse(const char *word, GError **error)
{
    if (command_suggestion(word))
        return error_set(error, APP_ERROR_USAGE, "unknown command \"%s\"; did you mean %s?", word,
                         command_suggestion(word));
    return error_set(error, APP_ERROR_USAGE, "unknown command \"%s\"", word);
}
