/* Finds the Services that send traffic to a workload, and those that have stopped doing so. */
#pragma once

#include "model/workload/workload.h"

/* Fills the workload's `services` and `stray_service`. */
void services_gather(Workload *workload);

/* The workload's `stray_service`, unless that Service selects another workload's pods; else
 * NULL. */
const Service *services_selecting_nothing(const Workload *workload);

/* Whether a Service selects another workload's pods, or may do so because a kind cannot be read. */
bool services_used_elsewhere(const Workload *workload, const Service *service);
