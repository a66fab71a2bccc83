/* A connection to one cluster, driven by GLib's default main context.
 *
 * No callback in kubeclient/ runs before the call that registered it has returned. Those of a
 * request, watch or log stream may free any of these, or the client. Requests, watches and log
 * streams keep their client alive, so they can be freed in any order.
 *
 * libwebsockets ignores SIGPIPE for the whole process, from the first WebSocket on. */
#pragma once

#include "kubeclient/config/config.h"
#include "kubeclient/error.h"

typedef enum { KUBE_TRANSPORT_HTTP, KUBE_TRANSPORT_WEBSOCKET } KubeTransport;

/* Every callback may be NULL. None may free anything, or is called after kube_client_free(). */
typedef struct {
    bool read_only;          /* only GET leaves the process, for the client's whole life */
    KubeTransport transport; /* for watches; lists and writes always use HTTP */
    const char *user_agent;  /* "rollscope/VERSION" */

    /* One line for each request, reply and retry. Never holds a credential or a body. */
    void (*log)(const char *line, void *data);
    /* A Warning header from the server, each text once; or word of a plugin that is slow. */
    void (*warning)(const char *text, void *data);
    /* A credential plugin wants the terminal: stop drawing and reading keys, and restore the
     * terminal's modes, until reclaim_terminal. The main loop keeps running in between. Return
     * false to refuse; the plugin then runs with no terminal. If NULL, the terminal is free. */
    bool (*lend_terminal)(void *data);
    void (*reclaim_terminal)(void *data);
    void *data;
} KubeClientOptions;

typedef struct KubeClient KubeClient;

/* Connects only once something is asked. Fails with KUBE_ERROR_CONFIG on an unusable certificate or
 * key, or a transport that cannot work with this configuration. */
KubeClient *kube_client_new(KubeConfig *config, const KubeClientOptions *options, GError **error);
/* Also ends a credential plugin that is still running. */
void kube_client_free(KubeClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KubeClient, kube_client_free)

bool kube_client_read_only(const KubeClient *client);

/* The server's time in microseconds since 1970, from its Date headers; the local time before the
 * first reply. Setting the local clock does not move it. */
gint64 kube_client_now(const KubeClient *client);
