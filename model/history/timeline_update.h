/* Puts on a workload's timeline what has happened to it and has not been told. */
#pragma once

#include "model/workload/workload.h"

void timeline_update(Workload *workload, Time now);
