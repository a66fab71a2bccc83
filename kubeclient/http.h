/* An exchange over libcurl. */
#pragma once

#include "kubeclient/exchange.h"

void kube_http_open(KubeExchange *exchange);
