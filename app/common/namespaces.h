/* The namespaces that are shown: a NULL-terminated list, or NULL for all of them. */
#pragma once

#include "app/common/settings.h"
#include "kubeclient/client.h"

/* Reads "a,b" into a sorted list with no repeats. Fails with APP_ERROR_USAGE. */
char **scope_parse(const char *text, GError **error);

/* By -A, -n, the settings or the context, in that order. */
char **scope_choose(bool all, const char *named, const Settings *settings,
                    const KubeConfig *config);

bool scope_has(const char *const *scope, const char *namespace);

/* "namespace a", "namespaces a, b", "any namespace" */
char *scope_describe(const char *const *scope);
