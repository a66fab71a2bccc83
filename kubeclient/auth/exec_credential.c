#include "kubeclient/auth/exec_credential.h"

#include "kubeclient/config/tls.h"

#include <string.h>

static json_object *describe_cluster(const KubeCluster *cluster)
{
    json_object *object = json_object_new_object();
    g_autofree char *ca =
        cluster->ca ? g_base64_encode((const guchar *)cluster->ca, strlen(cluster->ca)) : NULL;
    kube_json_set_text(object, "server", cluster->url);
    kube_json_set_text(object, "tls-server-name", cluster->tls_name);
    kube_json_set_text(object, "certificate-authority-data", ca);
    kube_json_set_text(object, "proxy-url", cluster->proxy_url);
    if (cluster->insecure)
        json_object_object_add(object, "insecure-skip-tls-verify", json_object_new_boolean(true));
    if (cluster->disable_compression)
        json_object_object_add(object, "disable-compression", json_object_new_boolean(true));
    json_object_object_add(object, "config", json_object_get(cluster->plugin_extension));
    return object;
}

char *kube_exec_credential_request(const KubeConfig *config, bool interactive)
{
    g_autoptr(KubeJson) request = json_object_new_object();
    json_object *spec = json_object_new_object();
    kube_json_set_text(request, "kind", "ExecCredential");
    kube_json_set_text(request, "apiVersion", config->user.exec->api_version);
    json_object_object_add(request, "spec", spec);
    json_object_object_add(spec, "interactive", json_object_new_boolean(interactive));
    if (config->user.exec->wants_cluster)
        json_object_object_add(spec, "cluster", describe_cluster(&config->cluster));
    return g_strdup(json_object_to_json_string_ext(request, JSON_C_TO_STRING_NOSLASHESCAPE));
}

const char *kube_exec_credential_read(json_object *reply, const char *api_version,
                                      KubeExecCredential *credential)
{
    const char *kind = kube_json_text(reply, "kind");
    if (kind ? strcmp(kind, "ExecCredential") != 0 : !kube_json_get(reply, "status"))
        return "printed something other than an ExecCredential";
    if (g_strcmp0(kube_json_text(reply, "apiVersion"), api_version) != 0)
        return "answered with another apiVersion than the kubeconfig names";
    json_object *status = kube_json_get(reply, "status");
    *credential =
        (KubeExecCredential){.token = kube_json_text(status, "token"),
                             .certificate = kube_json_text(status, "clientCertificateData"),
                             .key = kube_json_text(status, "clientKeyData")};
    if (!credential->certificate != !credential->key)
        return "gave only one of a certificate and its key";
    if (!credential->token && !credential->certificate)
        return "gave neither a token nor a certificate";
    if (credential->token && !kube_setting_fits_header(credential->token))
        return "gave a token with a line break or a control character";
    if (credential->certificate &&
        !kube_tls_check_identity(credential->certificate, credential->key, NULL))
        return "gave a certificate and a key that are not a PEM pair";

    const char *expiry = kube_json_text(status, "expirationTimestamp");
    g_autoptr(GDateTime) time = expiry ? g_date_time_new_from_iso8601(expiry, NULL) : NULL;
    if (expiry && !time)
        return "gave an expirationTimestamp that is not a time";
    /* Go prints a time that was never set as the year 1. */
    credential->expires = time ? MAX(g_date_time_to_unix(time), 0) * G_USEC_PER_SEC : 0;
    return NULL;
}
