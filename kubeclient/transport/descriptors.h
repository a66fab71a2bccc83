/* Detects a lack of file descriptors, which libcurl and libwebsockets report as a network fault. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Fails with KUBE_ERROR_UNREACHABLE if too few are left to make a connection. */
bool kube_check_descriptors(GError **error);
