/* The kinds of workload, and the resources that they bring. */
#pragma once

#include "model/kind.h"

extern const Kind kind_deployment;

extern const Resource resource_deployments;
