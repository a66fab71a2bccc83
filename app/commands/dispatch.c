#include "app/commands/dispatch.h"

#include "app/cli/invocation.h"
#include "app/commands/help.h"
#include "app/common/output.h"

#include <stdio.h>

static ExitCode dispatch(Invocation *invocation)
{
    const Command *command = invocation->command;
    if (invocation->options.help) {
        help_print(invocation->program, command);
        return EXIT_DONE;
    }
    if (invocation->options.version) {
        puts(PACKAGE_STRING);
        return EXIT_DONE;
    }
    if (command->traits & COMMAND_NO_SETTINGS)
        return command->run(invocation);

    g_autoptr(GError) error = NULL;
    invocation->settings = settings_load(invocation->options.settings, &error);
    return invocation->settings ? command->run(invocation) : error_report(error);
}

ExitCode dispatch_command_line(char **argv)
{
    Invocation invocation;
    g_autoptr(GError) error = NULL;
    ExitCode code;
    if (invocation_parse(&invocation, argv, &error)) {
        code = dispatch(&invocation);
    } else {
        const char *name = invocation.command->name;
        code = error_report(error);
        fprintf(stderr, "See `%s %s%s--help`.\n", invocation.program, name, *name ? " " : "");
    }
    invocation_clear(&invocation);
    return output_finish(code);
}
