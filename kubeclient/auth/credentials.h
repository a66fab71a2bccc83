/* The credentials in force, renewed from their files or their plugin as they expire. */
#pragma once

#include "kubeclient/auth/exec_plugin.h"
#include "kubeclient/backoff.h"

typedef struct {
    /* The plugin's run has ended: ask kube_credentials_settled() for the result. */
    void (*settled)(void *data);
    /* Connections made with the old certificate should close. */
    void (*certificate_changed)(void *data);
    void *data;
} KubeCredentialsHandler;

typedef struct {
    const KubeConfig *config;
    const KubeClientOptions *options;
    KubeCredentialsHandler handler;

    const KubeUser *user; /* whose files are read: the config's, or else `login` */
    KubeUser login;       /* a later one, from the kubeconfig */
    char *token;
    char *certificate, *key;
    unsigned generation; /* counts their changes */

    gint64 files_read; /* monotonic */
    KubeExecPlugin *plugin;
    bool granted; /* by the plugin, and not since rejected */
    gint64 expires;
    GError *failure; /* of the plugin's last run */
    KubeBackoff backoff;
    gint64 next_run; /* monotonic */
} KubeCredentials;

/* Borrows `config` and `options`. */
void kube_credentials_init(KubeCredentials *credentials, const KubeConfig *config,
                           const KubeClientOptions *options, KubeCredentialsHandler handler);
void kube_credentials_clear(KubeCredentials *credentials);

/* Before each request: re-reads the files, or starts the plugin, if that is due. */
void kube_credentials_refresh(KubeCredentials *credentials);
/* False while the plugin runs. Afterwards *failure says why there are no credentials, or is NULL.
 */
bool kube_credentials_settled(const KubeCredentials *credentials, const GError **failure);
/* Ends a running plugin, and never starts another. */
void kube_credentials_stop(KubeCredentials *credentials);

/* The server answered 401 to that generation. Returns whether sending again could help. */
bool kube_credentials_rejected(KubeCredentials *credentials, unsigned generation);
void kube_credentials_accepted(KubeCredentials *credentials);

/* The Authorization and Impersonate lines. */
void kube_credentials_add_headers(const KubeCredentials *credentials, GPtrArray *headers);
