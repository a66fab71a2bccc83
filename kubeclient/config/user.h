/* Reads a kubeconfig's `user`: its credentials, and whom it impersonates. */
#pragma once

#include "kubeclient/config/rest_config.h"

bool kube_user_read(KubeUser *user, const KubeEntry *entry, const KubeOverrides *overrides,
                    GError **error);
/* Clears the credentials, and keeps the impersonation headers. */
void kube_user_forget_credentials(KubeUser *user);
void kube_user_clear(KubeUser *user);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KubeUser, kube_user_clear)
