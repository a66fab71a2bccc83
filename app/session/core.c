#include "app/session/core.h"

#include <stdio.h>

static void on_entry(const Entry *entry, gpointer data)
{
    const Scene *scene = data;
    if (scene->spy)
        scene->spy(entry, scene->spy_data);
    if (scene->handler.entry)
        scene->handler.entry(entry, scene->handler.data);
}

void scene_restart(Scene *scene, const char *context, const char *const *namespaces)
{
    char *new_context = g_strdup(context);
    char **new_namespaces = g_strdupv((char **)namespaces);
    scene_clear(scene);
    scene->context = new_context;
    scene->namespaces = new_namespaces;
    scene->clean_context = *new_context ? text_clean(new_context, -1) : NULL;
    scene->options.context = scene->clean_context;
    scene->model = model_new(&scene->options);
    model_listen(scene->model, on_entry, scene);
}

void scene_clear(Scene *scene)
{
    g_clear_pointer(&scene->model, model_free);
    g_clear_pointer(&scene->context, g_free);
    g_clear_pointer(&scene->clean_context, g_free);
    g_clear_pointer(&scene->namespaces, g_strfreev);
    g_clear_error(&scene->failure);
}

void scene_changed(const Scene *scene)
{
    if (scene->handler.changed)
        scene->handler.changed(scene->handler.data);
}

void scene_reset(const Scene *scene)
{
    if (scene->handler.reset)
        scene->handler.reset(scene->handler.data);
}

void scene_fail(Scene *scene, const GError *error)
{
    g_clear_error(&scene->failure);
    scene->failure = g_error_copy(error);
    if (scene->handler.failed)
        scene->handler.failed(error, scene->handler.data);
}

void scene_notice(const Scene *scene, const char *text)
{
    g_autofree char *clean = text_clean(text, -1);
    if (scene->handler.notice)
        scene->handler.notice(clean, scene->handler.data);
    else
        fprintf(stderr, "rollscope: %s\n", clean);
}
