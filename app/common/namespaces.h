/* The namespaces that are shown: a NULL-terminated list, or NULL for all of them. */
#pragma once

#include "app/common/settings.h"
#include "kubeclient/client.h"

/* Reads "a,b" into a sorted list with no repeats. Fails with APP_ERROR_USAGE. */
char **namespaces_parse(const char *text, GError **error);

/* Chooses by `all` (-A), `named` (-n, or NULL), the settings or the context, in that order. */
char **namespaces_choose(bool all, const char *named, const Settings *settings,
                         const KubeConfig *config);

bool namespaces_contain(const char *const *namespaces, const char *namespace);

/* "namespace a", "namespaces a, b", "any namespace" */
char *namespaces_describe(const char *const *namespaces);
