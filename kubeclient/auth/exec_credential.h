/* The ExecCredential objects that a credential plugin is given, and gives back. */
#pragma once

#include "kubeclient/auth/exec_plugin.h"

/* The value of KUBERNETES_EXEC_INFO. */
char *kube_grant_request(const KubeConfig *config, bool interactive);

/* Fills `grant` with text borrowed from `reply`, which may be NULL. Returns what is wrong with the
 * reply, or NULL. */
const char *kube_grant_read(json_object *reply, const char *api_version, KubeGrant *grant);
