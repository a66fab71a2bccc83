/* One request and its reply.
 *
 * A GET is tried again after a reset or a Retry-After. A write is sent again only when the server
 * has said that it did not look at it (401, 429); if its reply is lost, the error says so. */
#pragma once

#include "kubeclient/client.h"

#include <json.h>

typedef enum { KUBE_GET, KUBE_PATCH, KUBE_POST } KubeMethod;

#define KUBE_JSON_PATCH "application/json-patch+json"

typedef struct {
    KubeMethod method;
    const char *path;         /* from kube_path(), with dryRun, fieldManager and so on added */
    const char *body;         /* PATCH and POST */
    const char *content_type; /* of the body; NULL for application/json */
    bool metadata_only;       /* a GET of one object; the server may not send more */
} KubeRequestSpec;

/* Borrowed for the call; json_object_get() keeps `body`. */
typedef struct {
    const GError *error; /* NULL on success; holds the server's message if it sent one */
    int status;          /* the HTTP code, 0 if no reply came */
    json_object *body;   /* the object; on failure the server's Status, or NULL */
} KubeReply;

typedef struct KubeRequest KubeRequest;
typedef void (*KubeReplyFunc)(const KubeReply *reply, void *data);

/* Copies `spec`, and calls `done` once. The caller frees the request, during or after `done`;
 * freeing it sooner cancels it. Lists belong to watch.h, which has no limit on their size. */
KubeRequest *kube_request_new(KubeClient *client, const KubeRequestSpec *spec, KubeReplyFunc done,
                              void *data);
void kube_request_free(KubeRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KubeRequest, kube_request_free)
