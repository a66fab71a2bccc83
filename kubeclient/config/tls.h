/* Checks certificates and keys, and builds TLS contexts. Keys are never written to disk. */
#pragma once

#include "kubeclient/config/rest_config.h"

#include <openssl/ssl.h>

/* These functions fail with KUBE_ERROR_CONFIG, so that a bad file is not reported as a network
 * fault. */

/* Returns the CA bundle without its damaged PEM blocks. kubectl skips those, but libcurl would
 * refuse the whole bundle. */
char *kube_tls_read_authority(const char *pem, GError **error);
bool kube_tls_check_identity(const char *certificate, const char *key, GError **error);

/* Returns a TLS context for libwebsockets that verifies the server by the same rules as HTTP
 * requests. Borrows `cluster`. `certificate` may be NULL. */
SSL_CTX *kube_tls_context_new(const KubeCluster *cluster, const char *certificate, const char *key,
                              GError **error);
