/* The dashboard's theme and keys, from the flags, the environment and the settings. Both fail with
 * APP_ERROR_CONFIG, or APP_ERROR_USAGE for a --theme that does not exist. */
#pragma once

#include "app/command.h"
#include "tui/keys.h"
#include "tui/theme.h"

bool dashboard_load_theme(const Invocation *invocation, Theme *theme, GError **error);
Keymap *dashboard_load_keys(const Settings *settings, GError **error);
