/* The errors of kubeclient/. Every message names the cause and, where there is one, the next step.
 * A message may quote the server, so strip control characters before showing it. */
#pragma once

#include <glib.h>

#define KUBE_ERROR g_quark_from_static_string("kube-error")

typedef enum {
    KUBE_ERROR_CONFIG,       /* the kubeconfig, a flag or a file they name is unusable */
    KUBE_ERROR_UNREACHABLE,  /* no connection, or it broke; a write was certainly not sent */
    KUBE_ERROR_CERTIFICATE,  /* the server's certificate is not trusted, or ours was refused */
    KUBE_ERROR_UNAUTHORIZED, /* 401, or no credential could be had */
    KUBE_ERROR_FORBIDDEN,    /* 403 */
    KUBE_ERROR_NOT_FOUND,    /* 404 */
    KUBE_ERROR_CONFLICT,     /* 409 */
    KUBE_ERROR_INVALID,      /* 400, 415 or 422; a failed JSON-patch test is one */
    KUBE_ERROR_EXPIRED,      /* 410: a resource version or continue token is too old */
    KUBE_ERROR_BUSY,         /* 429 or 5xx, which may pass */
    KUBE_ERROR_SERVER,       /* any other HTTP failure, or a reply that makes no sense */
    KUBE_ERROR_LIMIT,        /* input past a size or nesting limit */
    KUBE_ERROR_READ_ONLY,    /* a write on a read-only client; nothing was sent */
    KUBE_ERROR_REPLY_LOST,   /* a write was sent, and may or may not have been applied */
} KubeError;
