#include "app/cli/invocation.h"

#include <string.h>

#include "app/common/namespaces.h"
#include "app/common/workload_name.h"
#include "app/session/session_set.h"
#include "util/each.h"
#include "util/text.h"

/* What a command is, and how to look one up. */

const Command *command_named(const char *name)
{
    EACH_ROW (const Command, command, command_at)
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
    EACH_ROW (const Command, command, command_at)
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

/* The parsed and checked command line. */

static const char *title(const Command *command)
{
    return *command->name ? command->name : "the dashboard";
}

static bool check_arguments(const Invocation *invocation, GError **error)
{
    const Command *command = invocation->command;
    const char *form = command->arguments;
    guint count = g_strv_length(invocation->arguments);
    guint most = strstr(form, "...") ? G_MAXUINT : *form != '\0';

    if (count > most && !*command->name)
        return command_refuse(invocation->arguments[0], error);
    if (count > most)
        return error_set(error, APP_ERROR_USAGE, "%s takes %s%s, and \"%s\" is one word too many",
                         command->name, most ? "only " : "no argument", form,
                         invocation->arguments[most]);
    if (!count && *form && *form != '[')
        return error_set(error, APP_ERROR_USAGE, "%s needs a %.*s", command->name,
                         (int)strcspn(form, "."), form);
    /* `status` takes any kind that a row has, which only the cluster can tell. */
    bool takes_any_kind = g_str_equal(command->name, "status");
    for (guint i = 0; i < count && strstr(form, "NAME"); i++)
        if (takes_any_kind ? !name_check_form(invocation->arguments[i], error)
                           : !name_check(invocation->arguments[i], error))
            return false;
    return true;
}

/* As in kubectl, "deployment web" is "deployment/web", and a write takes "deployment api web". For
 * `wait`, the first word has always been a NAME of its own. */
static void join_kind(Invocation *invocation)
{
    const char *form = invocation->command->arguments;
    char **words = invocation->arguments;
    guint count = g_strv_length(words);
    bool writes = invocation->command->flags & FLAGS_WRITE;
    if (!strstr(form, "NAME") || count < 2 || (!writes && (strstr(form, "...") || count > 2)))
        return;
    g_auto(GStrv) names = g_new0(char *, count);
    for (guint i = 1; i < count; i++) {
        names[i - 1] = g_strconcat(words[0], "/", words[i], NULL);
        if (!name_check(names[i - 1], NULL))
            return;
    }
    g_strfreev(words);
    invocation->arguments = g_steal_pointer(&names);
}

static const char *conflict(const Invocation *invocation)
{
    const Options *options = &invocation->options;
    const Command *command = invocation->command;
    if (options->selector && command->flags & FLAGS_WRITE)
        return "a write takes NAMEs, never -l";
    if (options->to_revision && g_strv_length(invocation->arguments) > 1)
        return "--to-revision is for one workload, since each numbers its own revisions";
    if (options->from_revision && g_strv_length(invocation->arguments) > 1)
        return "--from-revision is for one workload, since each numbers its own revisions";
    if (command->flags & FLAGS_SCALE && (options->replicas < 0 || options->replicas > G_MAXINT32))
        return "scale needs --replicas, with a number from 0 to 2147483647";
    if (options->from && options->follow)
        return "--follow needs a cluster; to watch a recording, use replay";
    if (options->record && command->flags & FLAGS_FOLLOW && !options->follow)
        return "--record needs --follow";
    if (options->kiosk && (options->record || command->traits & COMMAND_RECORDS))
        return "--kiosk writes no file, so it cannot record";
    if (options->kiosk && options->summary)
        return "--kiosk writes no file, so it takes no --summary";
    if (options->output == OUTPUT_WIDE && !(command->flags & FLAGS_CHECK))
        return "only status has -o wide";
    if (options->notify && command->flags & FLAGS_FOLLOW && !options->follow)
        return "--notify needs --follow";
    if (options->kiosk && options->notify)
        return "--kiosk runs no command, so it cannot notify";
    if (options->notify && !g_file_test("/bin/sh", G_FILE_TEST_EXISTS))
        return "--notify needs /bin/sh; build the recorder's image with --build-arg BASE=shell";
    if (options->output == OUTPUT_JSON && command->flags & FLAGS_SCREEN)
        return "the screen has no JSON form; use status or timeline";
    if (command->flags & FLAGS_PREFLIGHT && !options->files)
        return "preflight needs manifests: -f FILE, -f FOLDER or -f -";
    if (command->flags & FLAGS_PREFLIGHT &&
        (options->selector || options->all_namespaces ||
         (options->kube.namespace && strpbrk(options->kube.namespace, ", \t"))))
        return "preflight checks all of its input, and takes one namespace, with no -A or -l";
    if (command->flags & FLAGS_WAIT && !invocation->arguments[0] && !options->selector)
        return "wait needs a NAME or -l";
    return NULL;
}

static bool check_contexts(const Invocation *invocation, GError **error)
{
    const Command *command = invocation->command;
    if (command->flags & (FLAGS_CONTEXTS | FLAGS_SCREEN) || invocation->options.from)
        return true;
    g_auto(GStrv) names = contexts_named(&invocation->options.kube);
    return !names || !names[1] ||
           error_set(error, APP_ERROR_USAGE,
                     "%s takes one context, and --context names %u; run it once for each",
                     command->name, g_strv_length(names));
}

static bool check_flags(const Invocation *invocation, const GPtrArray *given, GError **error)
{
    EACH (const Flag, flag, given)
        if (!command_takes(invocation->command, flag))
            return error_set(error, APP_ERROR_USAGE, "%s takes no --%s", title(invocation->command),
                             flag->name);
    if (conflict(invocation))
        return error_set(error, APP_ERROR_USAGE, "%s", conflict(invocation));

    const char *namespaces = invocation->options.kube.namespace;
    g_auto(GStrv) scope = namespaces ? namespaces_parse(namespaces, error) : NULL;
    return !namespaces || scope;
}

bool invocation_parse(Invocation *invocation, char **argv, GError **error)
{
    g_autofree char *called = g_path_get_basename(argv[0] ? argv[0] : "");
    *invocation = (Invocation){
        g_str_has_prefix(called, "kubectl-") ? "kubectl " PACKAGE_NAME : PACKAGE_NAME,
        command_named(""),
    };
    argv += argv[0] != NULL;

    /* Completion gets a half-typed command line, which would not parse. */
    if (*argv && command_named(*argv) && command_named(*argv)->traits & COMMAND_RAW_ARGUMENTS) {
        invocation->command = command_named(*argv);
        invocation->arguments = g_strdupv(argv + 1);
        return true;
    }

    g_autoptr(GPtrArray) given = g_ptr_array_new();
    g_auto(GStrv) words = options_parse(&invocation->options, argv, given, error);
    if (!words)
        return false;
    const Command *named = words[0] && *words[0] ? command_named(words[0]) : NULL;
    if (named)
        invocation->command = named;
    invocation->arguments = g_strdupv(named ? words + 1 : words);
    join_kind(invocation);

    if (invocation->options.help || invocation->options.version)
        return true;
    return check_arguments(invocation, error) && check_flags(invocation, given, error) &&
           check_contexts(invocation, error);
}

void invocation_clear(Invocation *invocation)
{
    options_clear(&invocation->options);
    g_clear_pointer(&invocation->arguments, g_strfreev);
    g_clear_pointer(&invocation->settings, settings_free);
}

SessionOptions invocation_session_options(const Invocation *invocation, SessionMode mode)
{
    const Options *options = &invocation->options;
    unsigned flags = invocation->command->flags;
    return (SessionOptions){
        .named = (const char *const *)invocation->arguments,
        .only_named = mode == SESSION_ONCE || flags & FLAGS_WAIT,
        .mode = mode,
        .settings = invocation->settings,
        .from = options->from,
        .kube = options->kube,
        .transport = options->transport,
        .all_namespaces = options->all_namespaces,
        .selector = options->selector,
        .secrets = options->secrets,
        .crash_logs = options->crash_logs,
        .grace = options->grace,
        .since = options->since,
        .read_only = options->read_only,
        .fixed_context = options->kiosk,
        .may_reveal = flags & FLAGS_SCREEN && !options->kiosk,
        .consistent_lists = flags & (FLAGS_WAIT | FLAGS_WRITE),
        .outwaits_busy_server = flags & FLAGS_WAIT,
        .keeps_spare_model = mode == SESSION_ONCE && flags & FLAGS_ROLLBACK,
        .samples_all = mode == SESSION_FOLLOW && !(flags & (FLAGS_WAIT | FLAGS_WRITE)),
        .log_requests = options->verbosity,
        .screen_open = flags & FLAGS_SCREEN,
        .record = options->record,
        .keep = options->keep,
        .max_size = options->max_size,
    };
}

Session *invocation_open_session(const Invocation *invocation, SessionMode mode, GError **error)
{
    SessionOptions options = invocation_session_options(invocation, mode);
    return session_new(&options, error);
}

GPtrArray *invocation_open_sessions(const Invocation *invocation, SessionMode mode, GError **error)
{
    SessionOptions options = invocation_session_options(invocation, mode);
    return session_set_new(&options, error);
}
