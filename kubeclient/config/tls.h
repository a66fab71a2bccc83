/* Certificates and keys, in memory only. */
#pragma once

#include "kubeclient/config/rest_config.h"

#include <openssl/ssl.h>

/* Each fails with KUBE_ERROR_CONFIG, so that a bad file is not taken for a bad network. */

/* The bundle without its damaged blocks, which kubectl passes over and libcurl would not. */
char *kube_tls_read_authority(const char *pem, GError **error);
bool kube_tls_check_identity(const char *certificate, const char *key, GError **error);

/* A context that checks the server as the HTTP requests do, whatever the library that uses it
 * would prefer. It borrows `cluster`. `certificate` may be NULL. */
SSL_CTX *kube_tls_context_new(const KubeCluster *cluster, const char *certificate, const char *key,
                              GError **error);
