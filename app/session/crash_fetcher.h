/* Decides which crash logs are fetched and when, so that many crashes cost few requests. */
#pragma once

#include "app/session/fetcher.h"

typedef struct CrashFetcher CrashFetcher;

/* `fetched` gets a pod, and the object of an OBSERVED_CRASH_LOG. `model` must outlive the
 * fetcher. */
CrashFetcher *crash_fetcher_new(KubeClient *client, Model *model, FetchedFunc fetched, void *data);
void crash_fetcher_free(CrashFetcher *fetcher);

/* Fetches the logs that this workload's findings await, before any others. */
void crash_fetcher_want(CrashFetcher *fetcher, const Workload *workload);
/* Fetches every log that the model awaits, at a limited rate. Call it after each reconcile. */
void crash_fetcher_want_all(CrashFetcher *fetcher);
