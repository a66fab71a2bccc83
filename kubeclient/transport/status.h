/* Turns an error reply from the server, or from a proxy in front of it, into a GError. */
#pragma once

#include "kubeclient/error.h"

#include <json.h>
#include <stdbool.h>

/* `status` is the server's Status object, or NULL. `text` is a body that was not one, or NULL. */
GError *kube_status_error(int code, json_object *status, const char *text);

/* Whether the resource version asked for is one that this server has not reached. */
bool kube_status_version_too_large(json_object *status);
