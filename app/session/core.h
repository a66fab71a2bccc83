/* What a live session and a replayed one share: the model, where it looks, and who is told. */
#pragma once

#include "app/session/session.h"

typedef struct SessionCore {
    Model *model;
    ModelOptions options;
    char *context;
    char *clean_context;
    char **namespaces;
    SessionHandler handler;
    ModelListener spy; /* Hears each entry before the handler does; may be NULL. */
    gpointer spy_data;
    GError *failure;
} SessionCore;

/* Starts an empty model, with copies of both arguments. The caller tells the handler. */
void core_restart(SessionCore *core, const char *context, const char *const *namespaces);
void core_clear(SessionCore *core);

/* Each of these tells the handler. */
void core_changed(const SessionCore *core);
void core_reset(const SessionCore *core);
void core_fail(SessionCore *core, const GError *error);
void core_notice(const SessionCore *core, const char *text);
