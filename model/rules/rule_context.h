/* One look at one workload. Every rule is a function of this and nothing else; what is not raised
 * again is cleared. */
#pragma once

#include "model/workload/workload.h"

struct Inquiry {
    Workload *workload;
    const ModelOptions *options;
    Time now;
    Time wake; /* When the answer may change with no event, or 0. */
    GPtrArray *raised;
    GStringChunk *scratch;
};

/* Whether `time` is past. If not, the workload is looked at again when it is. */
bool inquiry_past(Inquiry *inquiry, Time time);
/* Whether a state that began at `since` has outlasted the grace period. */
bool inquiry_due(Inquiry *inquiry, Time since);

/* Raises a finding, or returns NULL if that code is already raised. */
Finding *inquiry_raise(Inquiry *inquiry, FindingCode code, Time since, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* Likewise for a change made at `when`, which fades after an hour and is NULL a day later. */
Finding *inquiry_recall(Inquiry *inquiry, FindingCode code, Time when, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* Whether a change made at `when` is too old to be recalled. */
bool inquiry_forgets(const Inquiry *inquiry, Time when);
Finding *inquiry_raised(const Inquiry *inquiry, FindingCode code);

/* Text that lasts as long as the inquiry. inquiry_keep() takes `text`. */
const char *inquiry_keep(Inquiry *inquiry, char *text);
const char *inquiry_word(Inquiry *inquiry, const char *word); /* Quoted for a shell. */
/* "kubectl --context prod -n shop"; also for "helm" and "rollscope". */
const char *inquiry_command(Inquiry *inquiry, const char *program);
/* "deployment/web", quoted for a shell. */
const char *inquiry_target(Inquiry *inquiry, const Side *side);
/* "rollscope --context prod -n shop rollback deployment/web" */
const char *inquiry_action(Inquiry *inquiry, const char *action);

const GPtrArray *inquiry_events(Inquiry *inquiry, const Object *about);
