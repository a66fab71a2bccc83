/* The functions of config.c that only kubeclient/ and its tests call. */
#pragma once

#include "kubeclient/config/rest_config.h"

/* As kube_config_load(), from files already read. `account` is where a pod's service account would
 * be mounted. */
KubeConfig *kube_config_resolve(const KubeFiles *files, const KubeOverrides *overrides,
                                const char *account, GError **error);
/* Reads the user again from its kubeconfig. Fails if that has since been pointed at another server,
 * whose credentials are not for this one. Clear `user` either way. */
bool kube_config_reread_user(const KubeConfig *config, KubeUser *user);
