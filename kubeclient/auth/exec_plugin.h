/* One run of an exec credential plugin. */
#pragma once

#include "kubeclient/client.h"
#include "kubeclient/config/rest_config.h"

#define KUBE_MAX_PLUGIN_OUTPUT ((size_t)1024 * 1024)
/* The time limit of a run that is not interactive, since nobody may be there to interrupt it. */
#define KUBE_MAX_PLUGIN_SECONDS 300
#define KUBE_WAITING_FOR_PLUGIN "still waiting for the credential plugin %s"

typedef struct {
    const char *token;
    const char *certificate, *key;
    gint64 expires; /* as g_get_real_time(); 0 for never */
} KubeExecCredential;

/* Exactly one of `credential` and `error` is NULL. The callback may free the plugin. */
typedef void (*KubeExecPluginFunc)(const KubeExecCredential *credential, const GError *error,
                                   void *data);

typedef struct KubeExecPlugin KubeExecPlugin;

/* Borrows `config` and `options`. */
KubeExecPlugin *kube_exec_plugin_run(const KubeConfig *config, const KubeClientOptions *options,
                                     KubeExecPluginFunc done, void *data);
/* Kills the program, if it is still running. */
void kube_exec_plugin_free(KubeExecPlugin *plugin);
