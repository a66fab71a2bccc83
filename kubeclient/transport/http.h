/* Carries a round trip over HTTP, with libcurl. */
#pragma once

#include "kubeclient/transport/round_trip.h"

void kube_http_open(KubeRoundTrip *round_trip);
