#include "app/session/timeline_stream.h"

#include "app/common/workload_name.h"

struct Chronicle {
    Session *session;
    const char *name;
    ChronicleFunc each;
    void (*changed)(void *data);
    void *data;

    Time since;
    bool synced;
    char *namespace; /* NAME's, once it has been found. */
    GError *error;
};

static bool admits(Chronicle *chronicle, const Workload *workload)
{
    if (!session_selects(chronicle->session, workload))
        return false;
    if (!chronicle->name)
        return true;
    if (!name_matches(chronicle->name, workload))
        return false;
    if (!chronicle->namespace)
        chronicle->namespace = g_strdup(workload->namespace);
    return g_str_equal(chronicle->namespace, workload->namespace);
}

static void tell(Chronicle *chronicle, const Entry *entry)
{
    const Workload *workload =
        entry->uid ? model_workload(session_model(chronicle->session), entry->uid) : NULL;
    bool wanted = !entry->uid || (workload && admits(chronicle, workload));
    bool recent = MAX(entry->time, entry->until) >= chronicle->since || entry->type == ENTRY_SYNCED;
    if (wanted && recent)
        chronicle->each(entry, workload, chronicle->data);
}

static bool find(Chronicle *chronicle)
{
    if (!chronicle->name || chronicle->namespace ||
        session_find(chronicle->session, chronicle->name, &chronicle->error))
        return true;
    if (!session_client(chronicle->session) &&
        g_error_matches(chronicle->error, APP_ERROR, APP_ERROR_NOT_FOUND))
        g_clear_error(&chronicle->error);
    return !chronicle->error;
}

/* A recording starts a new model where it turns to another context or namespace. */
static void tell_past(Chronicle *chronicle, const Entry *synced)
{
    if (!find(chronicle))
        return;
    chronicle->since = session_since(chronicle->session);
    g_autoptr(GPtrArray) past = model_timeline(session_model(chronicle->session), NULL);
    EACH (const Entry, entry, past)
        if (entry->type != ENTRY_SYNCED)
            tell(chronicle, entry);
    if (!chronicle->synced)
        tell(chronicle, synced);
    chronicle->synced = true;
}

static void on_entry(const Entry *entry, void *data)
{
    Chronicle *chronicle = data;
    if (chronicle->error)
        return;
    if (entry->type == ENTRY_SYNCED)
        tell_past(chronicle, entry);
    else
        tell(chronicle, entry);
}

static void on_changed(void *data)
{
    const Chronicle *chronicle = data;
    if (chronicle->changed)
        chronicle->changed(chronicle->data);
}

Chronicle *chronicle_new(Session *session, const char *name, ChronicleFunc each,
                         void (*changed)(void *data), void *data)
{
    Chronicle *chronicle = g_new(Chronicle, 1);
    *chronicle = (Chronicle){session, name, each, changed, data};
    session_listen(session, &(SessionHandler){on_changed, on_entry, .data = chronicle});
    return chronicle;
}

void chronicle_free(Chronicle *chronicle)
{
    session_listen(chronicle->session, NULL);
    g_clear_error(&chronicle->error);
    g_free(chronicle->namespace);
    g_free(chronicle);
}

bool chronicle_load(Chronicle *chronicle, GError **error)
{
    if (!session_load(chronicle->session, error))
        return false;
    if (chronicle->error) {
        g_propagate_error(error, g_error_copy(chronicle->error));
        return false;
    }
    return !chronicle->name || chronicle->namespace ||
           session_find(chronicle->session, chronicle->name, error);
}
