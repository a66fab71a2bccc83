/* The last lines known of each crashed pod that a finding follows, and the queue of those to fetch.
 * A pod has one place in that queue, so the queue needs no reader to stay bounded. */
#pragma once

#include "model/objects/pod.h"

typedef struct {
    Pod *pod;       /* As it was at the crash that was last asked for, or NULL. */
    char **lines;   /* NULL until a fetch has brought some. */
    Time answered;  /* When the last answer came, or 0. */
    bool awaited;   /* The crash in `pod` has had no answer yet. */
    GList in_queue; /* Its `data` is NULL while the crash is not queued. */
} CrashLog;

/* NULL if the pod's log was never asked for or given. */
const CrashLog *crash_logs_find(const Store *store, const char *uid);
/* Queues a request for the pod's newest crash, unless that crash has been asked for. */
const CrashLog *crash_logs_ask(Store *store, const Pod *pod);
/* Takes the request for the pod with this uid, or with NULL the oldest. The caller gets a reference
 * to the pod, or NULL. */
Pod *crash_logs_take(Store *store, const char *uid);

/* Stores the object of an OBSERVED_CRASH_LOG. `pod` is NULL if the pod is gone. */
void crash_logs_answer(Store *store, const Object *pod, struct json_object *answer);
void crash_logs_forget(Store *store, const Object *pod);
