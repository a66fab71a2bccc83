/* The dashboard's theme, from the flags, the environment and the settings. */
#pragma once

#include "app/cli/invocation.h"
#include "tui/term/theme.h"

/* Fails with APP_ERROR_CONFIG, or APP_ERROR_USAGE for a --theme that does not exist. */
bool dashboard_load_theme(const Invocation *invocation, Theme *theme, GError **error);
