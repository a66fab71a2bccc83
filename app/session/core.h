/* What a live session and a replayed one share: the model, where it looks, and who is told. */
#pragma once

#include "app/session/session.h"

typedef struct Scene {
    Model *model;
    ModelOptions options;
    char *context;
    char *clean_context;
    char **namespaces;
    SessionHandler handler;
    ModelListener spy; /* Hears each entry before the handler does; may be NULL. */
    gpointer spy_data;
    GError *failure;
} Scene;

/* Starts an empty model, with copies of both arguments. The caller tells the handler. */
void scene_restart(Scene *scene, const char *context, const char *const *namespaces);
void scene_clear(Scene *scene);

/* Each of these tells the handler. */
void scene_changed(const Scene *scene);
void scene_reset(const Scene *scene);
void scene_fail(Scene *scene, const GError *error);
void scene_notice(const Scene *scene, const char *text);
