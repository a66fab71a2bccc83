/* Builds the ExecCredential that a credential plugin is given, and reads the one that it prints. */
#pragma once

#include "kubeclient/auth/exec_plugin.h"

/* Returns the value for the plugin's KUBERNETES_EXEC_INFO variable. */
char *kube_exec_credential_request(const KubeConfig *config, bool interactive);

/* Fills `credential` with text borrowed from `reply`, which may be NULL. Returns what is wrong with
 * the reply, or NULL. */
const char *kube_exec_credential_read(json_object *reply, const char *api_version,
                                      KubeExecCredential *credential);
