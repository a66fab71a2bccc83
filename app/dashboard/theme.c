#include "app/dashboard/theme.h"

bool dashboard_load_theme(const Invocation *invocation, Theme *theme, GError **error)
{
    const Settings *settings = invocation->settings;
    const char *flag = invocation->options.theme;
    const char *name = flag ? flag : settings->theme;
    g_autofree char *folder = settings_themes_folder();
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
