#include "app/commands/source_notes.h"

#include "app/common/output.h"
#include "app/common/workload_name.h"
#include "app/session/session_set.h"
#include "util/print.h"

static bool same_state_everywhere(const GPtrArray *sources, const Source *source)
{
    EACH (const Source, other, sources)
        if (other->resource == source->resource && other->state != source->state)
            return false;
    return true;
}

/* Appends the resources that are in `state` in `namespace` but not everywhere; or, for NULL, those
 * in `state` everywhere. */
static void name_sources(GString *names, const GPtrArray *sources, SourceState state,
                         const char *namespace)
{
    const Resource *last = NULL;
    EACH (const Source, source, sources) {
        if (source->state != state || source_is_unused(source) || source->resource == last ||
            (namespace && g_strcmp0(source->scope, namespace)) ||
            same_state_everywhere(sources, source) != !namespace)
            continue;
        if (names->len)
            g_string_append(names, last ? ", " : "; ");
        g_string_append(names, source->resource->plural);
        last = source->resource;
    }
    if (last && namespace)
        g_string_append_printf(names, " in %s", namespace);
}

static char *describe(const Session *session, SourceState state)
{
    const GPtrArray *sources = model_sources(session_model(session));
    g_autoptr(GString) names = g_string_new(NULL);
    for (const char *const *scope = session_namespaces(session); scope && *scope; scope++)
        name_sources(names, sources, state, *scope);
    name_sources(names, sources, state, NULL);
    const char *why = NULL;
    EACH (const Source, source, sources)
        if (source->state == state && !source_is_unused(source) && !why)
            why = source->message;
    if (!names->len)
        return NULL;
    if (state == SOURCE_STALE && why)
        return g_strdup_printf("Not known (stale): %s. %s", names->str, why);
    return g_strdup_printf("Not known (%s): %s.", source_state_name(state), names->str);
}

GPtrArray *sources_notes(const Session *session, const Settings *settings)
{
    static const SourceState states[] = {SOURCE_STALE, SOURCE_FORBIDDEN, SOURCE_OFF};
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    const char *label = session_label(session);
    if (!session_client(session)) {
        g_autofree char *end =
            settings_format_time(settings, session_now(session), OUTPUT_TIME " %Z");
        g_ptr_array_add(notes, g_strdup_printf("From a recording that ends at %s.", end));
    }
    for (gsize i = 0; i < G_N_ELEMENTS(states); i++) {
        g_autofree char *note = describe(session, states[i]);
        if (note)
            g_ptr_array_add(notes, g_strconcat(label ? label : "", label ? ": " : "", note, NULL));
    }
    return notes;
}

void sources_print_notes(const Session *session, const Settings *settings)
{
    g_autoptr(GPtrArray) notes = sources_notes(session, settings);
    fflush(stdout);
    EACH (const char, note, notes)
        print(stderr, "%s\n", note);
}

bool sources_lack_workloads(const Session *session)
{
    EACH (const Source, source, model_sources(session_model(session)))
        if (source->state == SOURCE_STALE && !source->listed && !source->resource->optional &&
            name_may_be(NULL, source->resource))
            return true;
    return false;
}

char *sources_unread_kinds(const Session *session)
{
    g_autoptr(GString) names = g_string_new(NULL);
    const Resource *last = NULL;
    EACH (const Source, source, model_sources(session_model(session))) {
        if (source->state != SOURCE_FORBIDDEN || source->listed || source->resource->optional ||
            source->resource == last || !name_may_be(NULL, source->resource))
            continue;
        text_list(names, ", ", "%s", source->resource->plural);
        last = source->resource;
    }
    return names->len ? g_strdup(names->str) : NULL;
}

bool sources_vouch(Doubt doubt, GError **error)
{
    g_autofree char *why = doubt_text(doubt);
    bool stale = doubt.source && doubt.source->state == SOURCE_STALE;
    const char *cause = stale ? doubt.source->message : NULL;
    return !why || error_set(error, stale ? APP_ERROR_STALE : APP_ERROR_CONFIG,
                             "no verdict, since %s; %s%s%s", why, doubt_advice(doubt),
                             cause ? "\n" : "", cause ? cause : "");
}

/* Collects what each context of a command could not answer, so that the rest is still printed. */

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
