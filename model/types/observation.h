/* The model's only input, whether live or from a recording. An observation holds no secret,
 * as far as masking can tell in a crash log. */
#pragma once

#include "model/types/resource.h"
#include "util/text.h"

typedef enum {
    SOURCE_LOADING,
    SOURCE_LIVE,
    SOURCE_STALE,
    SOURCE_FORBIDDEN,
    SOURCE_ABSENT,
    SOURCE_OFF,
} SourceState;

typedef enum {
    OBSERVED_STATE,      /* A source's state; the first one registers the source. */
    OBSERVED_LIST_BEGIN, /* Repeats before the end if the list starts over. */
    OBSERVED_LISTED,
    OBSERVED_LIST_END, /* Objects that were not listed count as deleted. */
    OBSERVED_CHANGE,   /* A watch's ADDED or MODIFIED. */
    OBSERVED_DELETION,
    OBSERVED_HELM_ERROR, /* From redact_helm_error(); its resource is the Secrets. */
    OBSERVED_CRASH_LOG,  /* From redact_crash_log(); its resource is the pods. */
} ObservationType;

typedef struct {
    ObservationType type;
    Time time;
    const Resource *resource;
    const char *scope; /* The namespace that is watched; NULL for all. */

    struct json_object *object; /* After redact_object(). Borrowed. */

    SourceState state;
    Time since;          /* For SOURCE_STALE: when the source was last known to be live. */
    const char *message; /* Why the source is not live, after text_scrub(); or NULL. */
} Observation;
