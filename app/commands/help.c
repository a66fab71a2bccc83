#include "app/commands/help.h"

#include "app/commands/commands.h"

#include <stdio.h>
#include <string.h>

enum { WIDTH = 79, COMMAND_COLUMN = 22, FLAG_COLUMN = 32 };

const char *help_exit_code(guint code)
{
    static const char *const meanings[] = {
        [EXIT_DONE] = "Done",
        [EXIT_FAILED] = "The rollout failed, the action was refused, or NAME was not found",
        [EXIT_USAGE] = "Wrong usage",
        [EXIT_UNAVAILABLE] = "Cannot configure, connect or authenticate",
        [EXIT_TIMEOUT] = "Timed out",
    };
    return code < G_N_ELEMENTS(meanings) ? meanings[code] : NULL;
}

char *help_usage(const Command *command)
{
    return g_strstrip(g_strconcat(command->name, " ", command->arguments, NULL));
}

char *help_flag_form(const Flag *flag)
{
    GString *form = g_string_new(NULL);
    if (flag->letter)
        g_string_append_printf(form, "-%c, ", flag->letter);
    g_string_append_printf(form, "--%s", flag->name);
    if (flag->value)
        g_string_append_printf(form, " %s", flag->value);
    return g_string_free(form, FALSE);
}

char *help_flag_text(const Flag *flag)
{
    if (flag->fallback)
        return g_strdup_printf("%s (default %s)", flag->help, flag->fallback);
    return g_strdup(flag->help);
}

/* Prints `head`, and then `text` wrapped between the column `indent` and the right margin. */
static void print_item(const char *head, int indent, const char *text)
{
    int column = *head ? printf("  %s", head) : 0;
    if (column && column + 2 > indent) {
        putchar('\n');
        column = 0;
    }
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        if (column > indent && column + 1 + strlen(*word) > WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%s", column > indent ? 1 : indent - column, "", *word);
    }
    putchar('\n');
}

static void print_flags(const char *heading, unsigned groups)
{
    if (groups)
        printf("\n%s\n", heading);
    const Flag *flag;
    for (guint i = 0; (flag = flag_at(i)); i++) {
        if (!flag->help || !(flag->group & groups))
            continue;
        g_autofree char *form = help_flag_form(flag);
        g_autofree char *text = help_flag_text(flag);
        print_item(form, FLAG_COLUMN, text);
    }
}

static void print_commands(void)
{
    puts("\nCommands:");
    const Command *command;
    for (guint i = 0; (command = command_at(i)); i++) {
        g_autofree char *usage = help_usage(command);
        if (*command->name && command->summary)
            print_item(usage, COMMAND_COLUMN, command->summary);
    }
}

static void print_overview_end(void)
{
    print_flags("Connection flags, as in kubectl:", FLAGS_CONNECTION);
    puts("\nExit codes:");
    for (guint code = 0; help_exit_code(code); code++)
        printf("  %u  %s\n", code, help_exit_code(code));
}

void help_print(const char *program, const Command *command)
{
    if (!command->summary)
        command = command_named("");
    bool overview = !*command->name;
    g_autofree char *usage = help_usage(command);
    g_autofree char *paragraph = g_strconcat(command->summary, ". ", command->details, NULL);

    printf("Usage: %s %s [FLAGS]\n", program, usage);
    if (overview)
        printf("       %s COMMAND [ARGUMENTS] [FLAGS]\n", program);
    putchar('\n');
    print_item("", 0, paragraph);
    if (overview)
        print_commands();

    puts("\nExamples:");
    g_auto(GStrv) examples = g_strsplit(command->examples, "\n", -1);
    for (char **example = examples; *example; example++)
        printf("  %s %s\n", program, *example);

    print_flags(overview ? "Flags of the dashboard:" : "Flags:", command->flags);
    print_flags("Flags of every command:", FLAGS_COMMON);
    if (overview)
        print_overview_end();
    else
        printf("\nIt also takes kubectl's connection flags: see `%s --help`.\n", program);
}

ExitCode help_run(const Invocation *invocation)
{
    const char *name = invocation->arguments[0] ? invocation->arguments[0] : "";
    g_autoptr(GError) error = NULL;
    if (!command_named(name) && !command_refuse(name, &error))
        return error_report(error);
    help_print(invocation->program, command_named(name));
    return EXIT_DONE;
}
