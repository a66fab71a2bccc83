/* Keeps the store equal to the cluster: objects come, change and go, and workloads with them. */
#pragma once

#include "model/store/store.h"
#include "model/types/observation.h"

/* For every type of observation but OBSERVED_STATE. */
void ingest_observe(Store *store, Source *source, const Observation *observation);

/* The source can no longer be read, so what it held is not to be believed. Workloads stay, since
 * their history would go with them; they show as stale. */
void ingest_withdraw(Store *store, Source *source, Time time);
