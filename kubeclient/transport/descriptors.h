/* Tells a lack of file descriptors from a fault of the network, which the libraries do not. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Fails with KUBE_ERROR_UNREACHABLE if too few are left to make a connection. */
bool kube_check_descriptors(GError **error);
