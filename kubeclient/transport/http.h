/* An exchange over libcurl. */
#pragma once

#include "kubeclient/transport/round_trip.h"

void kube_http_open(KubeRoundTrip *round_trip);
