#include "kubeclient/transport/client_private.h"

#include <string.h>

#define MAX_WARNINGS 256

static void client_clear(gpointer data)
{
    KubeClient *client = data;
    g_hash_table_unref(client->probes);
    g_clear_handle_id(&client->ticker, g_source_remove);
    g_clear_handle_id(&client->transfer_source, g_source_remove);
    g_ptr_array_unref(client->pools);
    kube_credentials_clear(&client->credentials);
    g_hash_table_unref(client->warnings);
    g_free(client->address);
    g_free(client->authority);
    g_free(client->user_agent);
    kube_config_unref(client->config);
}

KubeClient *kube_client_ref(KubeClient *client)
{
    return g_rc_box_acquire(client);
}

void kube_client_unref(KubeClient *client)
{
    g_rc_box_release_full(client, client_clear);
}

void kube_client_log(const KubeClient *client, const char *format, ...)
{
    if (!client->options.log)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    client->options.log(line, client->options.data);
}

static void warn_once(KubeClient *client, const char *text)
{
    if (g_hash_table_size(client->warnings) < MAX_WARNINGS &&
        g_hash_table_add(client->warnings, g_strdup(text)) && client->options.warning)
        client->options.warning(text, client->options.data);
}

/* A Warning header reads `299 AGENT "TEXT"`. A proxy may have joined several with commas. */
void kube_client_note_warning(KubeClient *client, const char *value)
{
    for (const char *at = value; (at = strstr(at, "299 ")) && (at = strchr(at, '"'));) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (at++; *at && *at != '"'; at++) {
            if (*at == '\\' && at[1])
                at++;
            g_string_append_c(text, *at);
        }
        warn_once(client, text->str);
    }
}

void kube_client_retire_pools(KubeClient *client)
{
    g_ptr_array_set_size(client->pools, 0);
}
