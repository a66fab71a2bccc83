/* The functions of config.c that only kubeclient/ and its tests call. */
#pragma once

#include "kubeclient/config/rest_config.h"

/* Like kube_config_load(), from files already read. `account` is the folder where a pod's service
 * account would be mounted. */
KubeConfig *kube_config_resolve(const KubeFiles *files, const KubeOverrides *overrides,
                                const char *account, GError **error);
/* Reads the user again from its kubeconfig. Fails if the cluster there now names another server, so
 * that its credentials are not sent to ours. The caller clears `user` either way. */
bool kube_config_reread_user(const KubeConfig *config, KubeUser *user);
