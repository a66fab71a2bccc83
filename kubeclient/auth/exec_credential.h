/* The ExecCredential objects that a credential plugin is given, and gives back. */
#pragma once

#include "kubeclient/auth/exec_plugin.h"

/* The value of KUBERNETES_EXEC_INFO. */
char *kube_exec_credential_request(const KubeConfig *config, bool interactive);

/* Fills `credential` with text borrowed from `reply`, which may be NULL. Returns what is wrong with
 * the reply, or NULL. */
const char *kube_exec_credential_read(json_object *reply, const char *api_version,
                                      KubeExecCredential *credential);
