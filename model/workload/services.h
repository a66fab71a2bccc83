/* Which Services send traffic to a workload, and which have stopped doing so. */
#pragma once

#include "model/workload/workload.h"

/* Fills the workload's `endpoints` and `stray_service`. */
void services_gather(Workload *workload);

/* The workload's `stray_service`, if no other workload has taken that over; else NULL. */
const Service *services_selecting_nothing(const Workload *workload);

/* Whether a Service selects the pods of another workload, or of one that cannot be read. */
bool services_used_elsewhere(const Workload *workload, const Service *service);
