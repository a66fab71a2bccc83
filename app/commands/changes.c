/* `rollscope changes` */
#include "app/commands/commands.h"
#include "app/commands/source_notes.h"
#include "app/common/namespaces.h"
#include "app/common/output.h"
#include "app/common/workload_name.h"
#include "model/views/change_list.h"

#include <stdio.h>
#include <string.h>

enum { DEFAULT_SPAN = HOUR, WIDEST_OBJECT = 48, MEMBER_INDENT = 2 };

typedef struct {
    const Settings *settings;
    const Session *session;
    const char *name; /* Or NULL. */
    bool with_namespace;
    int actor_width;
    int object_width;
} Listing;

typedef struct {
    const LoggedChange *change;
    const char *release;
} JsonLine;

static int by_time(gconstpointer one, gconstpointer other)
{
    Time a = ((const JsonLine *)one)->change->entry.time,
         b = ((const JsonLine *)other)->change->entry.time;
    return (a > b) - (a < b);
}

/* The lines do not nest, so a release's members take their own places in time. */
static void print_json(const GPtrArray *lines)
{
    g_autoptr(GArray) flat = g_array_new(FALSE, FALSE, sizeof(JsonLine));
    EACH (const ChangeLine, line, lines) {
        const char *release = line->members ? line->change->release : NULL;
        if (line->change != each_at(line->members, 0))
            g_array_append_vals(flat, &(JsonLine){line->change, release}, 1);
        EACH (const LoggedChange, member, line->members)
            g_array_append_vals(flat, &(JsonLine){member, release}, 1);
    }
    g_array_sort(flat, by_time);
    for (guint i = 0; i < flat->len; i++) {
        const JsonLine *line = &g_array_index(flat, JsonLine, i);
        g_autoptr(json_object) object = output_entry_json(&line->change->entry);
        output_add_text(object, "object", line->change->object);
        output_add_text(object, "release", line->release);
        output_json(object, true);
    }
}

static char *object_cell(const Listing *listing, const LoggedChange *change, const char *object,
                         int indent)
{
    bool qualified = listing->with_namespace && change->namespace && !indent;
    return g_strdup_printf("%*s%s%s%s", indent, "", qualified ? change->namespace : "",
                           qualified ? " " : "", object);
}

static void measure(Listing *listing, const LoggedChange *change, const char *object, int indent)
{
    g_autofree char *cell = object_cell(listing, change, object, indent);
    listing->object_width = CLAMP((int)strlen(cell), listing->object_width, WIDEST_OBJECT);
    listing->actor_width = MAX(listing->actor_width, (int)strlen(change->entry.actor));
}

static void print_line(const Listing *listing, const LoggedChange *change, const char *object,
                       const char *summary, int indent)
{
    const Entry *entry = &change->entry;
    g_autofree char *time = settings_format_time(listing->settings, entry->time, OUTPUT_TIME);
    g_autofree char *cell = object_cell(listing, change, object, indent);
    printf("%s  %-*s  %-*s  %s", time, listing->actor_width, entry->actor, listing->object_width,
           cell, summary);
    if (entry->certainty != CERTAINTY_SEEN)
        printf(" (%s)", certainty_name(entry->certainty));
    putchar('\n');
}

static void print_text(Listing *listing, const GPtrArray *lines)
{
    EACH (const ChangeLine, line, lines) {
        measure(listing, line->change, line->object, 0);
        EACH (const LoggedChange, member, line->members)
            measure(listing, member, member->object, MEMBER_INDENT);
    }
    EACH (const ChangeLine, line, lines) {
        print_line(listing, line->change, line->object, line->summary, 0);
        EACH (const LoggedChange, member, line->members)
            print_line(listing, member, member->object, change_list_summary(member), MEMBER_INDENT);
    }
    g_autofree char *where = namespaces_describe(session_namespaces(listing->session));
    if (!lines->len)
        printf("No changes were found in %s.\n", where);
    putchar('\n');
}

static void print_limits(const Listing *listing, Time since, FILE *stream)
{
    const Model *model = session_model(listing->session);
    Time now = session_now(listing->session);
    g_autoptr(GPtrArray) limits = change_list_limits(model_changes(model), model_sources(model),
                                                     model_gaps(model), since, now);
    g_autofree char *start = settings_format_time(listing->settings, since, OUTPUT_TIME);
    g_autofree char *end = settings_format_time(listing->settings, now, OUTPUT_TIME);
    fflush(stdout);
    fputs("Not seen:\n", stream);
    if (since)
        fprintf(stream, "  - Anything before %s; a longer --since reaches further back.\n", start);
    if (!session_client(listing->session))
        fprintf(stream, "  - Anything after %s, when the recording ends.\n", end);
    EACH (const char, limit, limits)
        fprintf(stream, "  - %s\n", limit);
}

/* Keeps the changes of a workload that matches NAME and -l, and has since been deleted. */
static bool keeps(const LoggedChange *change, gconstpointer data)
{
    const Listing *listing = data;
    if (!session_selects_labels(listing->session, change->labels))
        return false;
    const char *slash = listing->name ? strchr(listing->name, '/') : NULL;
    return !listing->name || (g_str_equal(slash ? slash + 1 : listing->name, change->name) &&
                              name_may_be(listing->name, change->resource));
}

/* Fails unless NAME means one workload, or else one that was deleted and has left changes. */
static GPtrArray *find_lines(const Listing *listing, ChangeFilter filter, GError **error)
{
    const ChangeLog *log = model_changes(session_model(listing->session));
    if (!listing->name)
        return change_list_new(log, &filter);
    g_autoptr(GError) cause = NULL;
    Workload *workload = session_find(listing->session, listing->name, &cause);
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    filter.workloads = only;
    if (workload) {
        g_ptr_array_add(only, workload);
        filter.keeps = NULL;
        return change_list_new(log, &filter);
    }
    g_autoptr(GPtrArray) lines = change_list_new(log, &filter);
    if (lines->len && g_error_matches(cause, APP_ERROR, APP_ERROR_NOT_FOUND))
        return g_steal_pointer(&lines);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

/* A session plays a recording's history only if someone listens to its entries. */
static void ignore_entry(const Entry *entry G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

ExitCode changes_run(const Invocation *invocation)
{
    const Options *options = &invocation->options;
    g_autoptr(GError) error = NULL;
    g_autoptr(Session) session = invocation_open_session(invocation, SESSION_ONCE, &error);
    if (!session)
        return error_report(error);
    session_add_listener(session, &(SessionListener){.entry = ignore_entry});
    if (!session_load(session, &error))
        return error_report(error);

    const char *const *namespaces = session_namespaces(session);
    Listing listing = {invocation->settings, session, invocation->arguments[0],
                       .with_namespace = !namespaces || namespaces[1]};
    Time since = options->since || options->from ? session_since(session)
                                                 : session_now(session) - DEFAULT_SPAN;
    g_autoptr(GPtrArray) selected = options->selector ? session_workloads(session) : NULL;
    g_autoptr(GPtrArray) lines =
        find_lines(&listing, (ChangeFilter){since, namespaces, selected, keeps, &listing}, &error);
    if (!lines)
        return error_report(error);
    if (options->output == OUTPUT_JSON)
        print_json(lines);
    else
        print_text(&listing, lines);
    print_limits(&listing, since, options->output == OUTPUT_JSON ? stderr : stdout);
    return sources_failed(session, true) ? EXIT_UNAVAILABLE : EXIT_DONE;
}
