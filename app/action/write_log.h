/* The local record of writes: one line of JSON for each, in writes.jsonl in the state folder. */
#pragma once

#include "model/actions/preview.h"

/* `object` is what was patched, as "deployments/web"; `result` is "done", "failed" or "unknown". */
bool write_log_append(Time time, const Preview *preview, const char *object, const char *result,
                      const char *hand_back, const char *message, GError **error);
