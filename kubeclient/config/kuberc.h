/* The policy on credential plugins in kubectl's preferences, which kubectl 1.35 and later obey. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Reads $KUBERC or ~/.kube/kuberc. Fails with KUBE_ERROR_CONFIG if its policy forbids `command`, or
 * if it may hold a policy that cannot be understood. */
bool kube_kuberc_check_plugin(const char *command, GError **error);
