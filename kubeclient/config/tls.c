#include "kubeclient/config/tls.h"

#include "util/os.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL_CTX, SSL_CTX_free)

/* Refuses an encrypted key. By default OpenSSL would ask for its passphrase on the terminal. */
static int no_passphrase(G_GNUC_UNUSED char *buffer, G_GNUC_UNUSED int size,
                         G_GNUC_UNUSED int writing, G_GNUC_UNUSED void *data)
{
    return -1;
}

static GPtrArray *read_certificates(const char *pem)
{
    GPtrArray *certificates = g_ptr_array_new_with_free_func((GDestroyNotify)X509_free);
    g_autoptr(BIO) input = BIO_new_mem_buf(pem, -1);
    for (int left = -1; left != BIO_pending(input);) {
        left = BIO_pending(input);
        X509 *one = PEM_read_bio_X509(input, NULL, no_passphrase, NULL);
        if (one)
            g_ptr_array_add(certificates, one);
    }
    ERR_clear_error();
    return certificates;
}

static EVP_PKEY *read_key(const char *pem)
{
    g_autoptr(BIO) input = BIO_new_mem_buf(pem, -1);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(input, NULL, no_passphrase, NULL);
    ERR_clear_error();
    return key;
}

char *kube_tls_read_authority(const char *pem, GError **error)
{
    g_autoptr(GPtrArray) certificates = read_certificates(pem);
    g_autoptr(BIO) output = BIO_new(BIO_s_mem());
    for (guint i = 0; i < certificates->len; i++)
        PEM_write_bio_X509(output, certificates->pdata[i]);
    char *text = NULL;
    long length = BIO_get_mem_data(output, &text);
    if (length > 0)
        return g_strndup(text, (gsize)length);
    kube_setting_fail(error, "the certificate authority holds no PEM certificate; check "
                             "certificate-authority in the kubeconfig");
    return NULL;
}

bool kube_tls_check_identity(const char *certificate, const char *key, GError **error)
{
    g_autoptr(GPtrArray) chain = read_certificates(certificate);
    if (chain->len == 0)
        return kube_setting_fail(error, "the client certificate is not a PEM certificate; check "
                                        "client-certificate in the kubeconfig");
    g_autoptr(EVP_PKEY) private_key = read_key(key);
    if (!private_key)
        return kube_setting_fail(error, "the client key is not a PEM private key, or has a "
                                        "passphrase; check client-key in the kubeconfig");
    bool matches = X509_check_private_key(chain->pdata[0], private_key) == 1;
    ERR_clear_error();
    return matches || kube_setting_fail(error, "the client key does not belong to the client "
                                               "certificate; check both in the kubeconfig");
}

static char *server_name(const KubeCluster *cluster)
{
    return cluster->tls_name ? cluster->tls_name : cluster->host;
}

static int keep_verdict(int verdict, G_GNUC_UNUSED X509_STORE_CTX *store)
{
    return verdict;
}

static int verify_server(X509_STORE_CTX *store, void *data)
{
    const KubeCluster *cluster = data;
    if (cluster->insecure)
        return 1;
    const char *name = server_name(cluster);
    X509_VERIFY_PARAM *rules = X509_STORE_CTX_get0_param(store);
    X509_VERIFY_PARAM_set_flags(rules, X509_V_FLAG_PARTIAL_CHAIN);
    X509_VERIFY_PARAM_set_hostflags(rules, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    X509_STORE_CTX_set_verify_cb(store, keep_verdict);
    bool named = g_hostname_is_ip_address(name) ? X509_VERIFY_PARAM_set1_ip_asc(rules, name)
                                                : X509_VERIFY_PARAM_set1_host(rules, name, 0);
    return named && X509_verify_cert(store) > 0;
}

/* Sets the server name (SNI) for the handshake. libwebsockets would send the Host that it was
 * given, which is a placeholder. */
static void set_server_name(const SSL *connection, int where, G_GNUC_UNUSED int result)
{
    if (!(where & SSL_CB_HANDSHAKE_START))
        return;
    char *name = server_name(SSL_CTX_get_app_data(SSL_get_SSL_CTX(connection)));
    if (g_hostname_is_ip_address(name))
        name = NULL;
    SSL_set_tlsext_host_name((SSL *)connection, name);
}

static bool trust_system(SSL_CTX *context)
{
    const char *file = os_ca_file();
    /* A file that cannot be read adds no authority, and the handshake then reports the failure. */
    if (file && !SSL_CTX_load_verify_locations(context, file, NULL))
        ERR_clear_error();
    return SSL_CTX_set_default_verify_paths(context);
}

static bool trust(SSL_CTX *context, const char *authority)
{
    if (!authority)
        return trust_system(context);
    g_autoptr(GPtrArray) roots = read_certificates(authority);
    bool ok = true;
    for (guint i = 0; ok && i < roots->len; i++)
        ok = X509_STORE_add_cert(SSL_CTX_get_cert_store(context), roots->pdata[i]);
    return ok;
}

static bool identify(SSL_CTX *context, const char *certificate, const char *key)
{
    g_autoptr(GPtrArray) chain = read_certificates(certificate);
    g_autoptr(EVP_PKEY) private_key = read_key(key);
    bool ok = chain->len > 0 && private_key && SSL_CTX_use_certificate(context, chain->pdata[0]) &&
              SSL_CTX_use_PrivateKey(context, private_key);
    for (guint i = 1; ok && i < chain->len; i++)
        ok = SSL_CTX_add1_chain_cert(context, chain->pdata[i]);
    return ok;
}

SSL_CTX *kube_tls_context_new(const KubeCluster *cluster, const char *certificate, const char *key,
                              GError **error)
{
    g_autoptr(SSL_CTX) context = SSL_CTX_new(TLS_client_method());
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) ||
        !trust(context, cluster->ca) || (certificate && !identify(context, certificate, key))) {
        const char *reason = ERR_reason_error_string(ERR_get_error());
        kube_setting_fail(error, "OpenSSL cannot use the kubeconfig's certificates: %s",
                          reason ? reason : "no reason given");
        ERR_clear_error();
        return NULL;
    }
    SSL_CTX_set_app_data(context, (void *)cluster);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_cert_verify_callback(context, verify_server, (void *)cluster);
    SSL_CTX_set_info_callback(context, set_server_name);
    return g_steal_pointer(&context);
}
