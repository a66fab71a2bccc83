#include "app/session/core.h"

#include <stdio.h>

static void on_entry(const Entry *entry, gpointer data)
{
    const SessionCore *core = data;
    if (core->spy)
        core->spy(entry, core->spy_data);
    if (core->handler.entry)
        core->handler.entry(entry, core->handler.data);
}

void core_restart(SessionCore *core, const char *context, const char *const *namespaces)
{
    char *new_context = g_strdup(context);
    char **new_namespaces = g_strdupv((char **)namespaces);
    core_clear(core);
    core->context = new_context;
    core->namespaces = new_namespaces;
    core->clean_context = *new_context ? text_clean(new_context, -1) : NULL;
    core->options.context = core->clean_context;
    core->model = model_new(&core->options);
    model_listen(core->model, on_entry, core);
}

void core_clear(SessionCore *core)
{
    g_clear_pointer(&core->model, model_free);
    g_clear_pointer(&core->context, g_free);
    g_clear_pointer(&core->clean_context, g_free);
    g_clear_pointer(&core->namespaces, g_strfreev);
    g_clear_error(&core->failure);
}

void core_changed(const SessionCore *core)
{
    if (core->handler.changed)
        core->handler.changed(core->handler.data);
}

void core_reset(const SessionCore *core)
{
    if (core->handler.reset)
        core->handler.reset(core->handler.data);
}

void core_fail(SessionCore *core, const GError *error)
{
    g_clear_error(&core->failure);
    core->failure = g_error_copy(error);
    if (core->handler.failed)
        core->handler.failed(error, core->handler.data);
}

void core_notice(const SessionCore *core, const char *text)
{
    g_autofree char *clean = text_clean(text, -1);
    if (core->handler.notice)
        core->handler.notice(clean, core->handler.data);
    else
        fprintf(stderr, "rollscope: %s\n", clean);
}
