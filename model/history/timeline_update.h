/* Puts on a workload's timeline what has happened to it and has not been told. */
#pragma once

#include "model/workload/workload.h"

void narrate(Workload *workload, Time now);
