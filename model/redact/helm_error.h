/* Reads the error message of a failed Helm release. The release's Secret also holds the chart's
 * values and every rendered Secret, so it is never parsed whole, and each copy is wiped. */
#pragma once

#include "util/json_path.h"

/* Returns {metadata: {namespace, name}, error}, and wipes the release data in `secret`. The error
 * is "" if `secret` is NULL or cannot be decoded. */
json_object *redact_helm_error(const char *namespace, const char *name, json_object *secret);
