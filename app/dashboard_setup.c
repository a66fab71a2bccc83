#include "app/dashboard_setup.h"

#include "app/handlers.h"

bool dashboard_load_theme(const Invocation *invocation, Theme *theme, GError **error)
{
    const Settings *settings = invocation->settings;
    const char *flag = invocation->options.theme;
    const char *name = flag ? flag : settings->theme;
    g_autofree char *config = settings_config_folder();
    g_autofree char *folder = g_build_filename(config, "themes", NULL);
    g_autoptr(GError) cause = NULL;
    if (theme_load(theme, name ? name : THEME_DEFAULT, folder, &cause)) {
        /* As its convention asks, NO_COLOR yields to a theme that the user chose. */
        const char *no_color = g_getenv("NO_COLOR");
        if (!name && no_color && *no_color)
            theme_drop_colors(theme);
        return true;
    }

    bool unknown = g_error_matches(cause, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_NOT_FOUND);
    if (!flag && unknown)
        g_prefix_error(&cause, "%s:%d: ", settings->path, settings->theme_line);
    g_set_error_literal(error, APP_ERROR, flag && unknown ? APP_ERROR_USAGE : APP_ERROR_CONFIG,
                        cause->message);
    return false;
}

Keymap *dashboard_load_keys(const Settings *settings, GError **error)
{
    g_autoptr(Keymap) keymap = keymap_new();
    EACH (const KeySetting, setting, settings->keys) {
        g_autoptr(GError) cause = NULL;
        if (!keymap_bind(keymap, setting->action, setting->keys, &cause)) {
            g_set_error(error, APP_ERROR, APP_ERROR_CONFIG, "%s:%d: %s", settings->path,
                        setting->line, cause->message);
            return NULL;
        }
    }
    return g_steal_pointer(&keymap);
}

void dashboard_each_key(KeyFunc each, gpointer data)
{
    for (KeyAction action = DO_NOTHING + 1; action < DO_COUNT; action++) {
        const Binding *binding = binding_of(action);
        each(binding->name, binding->keys, binding->help, data);
    }
}
