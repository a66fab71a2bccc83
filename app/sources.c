#include "app/sources.h"

#include "app/name.h"
#include "app/output.h"

#include <stdio.h>

static char *describe(const Session *session, SourceState state)
{
    const char *const *scope = session_namespaces(session);
    g_autoptr(GString) names = g_string_new(NULL);
    const char *why = NULL;
    EACH (const Source, source, model_sources(session_model(session))) {
        if (source->state != state)
            continue;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", source->resource->plural);
        if (source->scope && scope && scope[1])
            g_string_append_printf(names, " in %s", source->scope);
        why = why ? why : source->message;
    }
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
    if (!session_client(session)) {
        g_autofree char *end =
            settings_format_time(settings, session_now(session), OUTPUT_TIME " %Z");
        g_ptr_array_add(notes, g_strdup_printf("From a recording that ends at %s.", end));
    }
    for (gsize i = 0; i < G_N_ELEMENTS(states); i++) {
        char *note = describe(session, states[i]);
        if (note)
            g_ptr_array_add(notes, note);
    }
    return notes;
}

void sources_print_notes(const Session *session, const Settings *settings)
{
    g_autoptr(GPtrArray) notes = sources_notes(session, settings);
    fflush(stdout);
    EACH (const char, note, notes)
        fprintf(stderr, "%s\n", note);
}

bool sources_failed(const Session *session, bool only_workloads)
{
    EACH (const Source, source, model_sources(session_model(session)))
        if (source->state == SOURCE_STALE && !source->listed &&
            (!only_workloads || name_may_be(NULL, source->resource)))
            return true;
    return false;
}
