/* Flagger. A Canary takes over a Deployment, the target, which people go on editing. Traffic goes
 * to a copy, TARGET-primary, and the target has pods only while a change is being analysed. */
#pragma once

#include "model/actions/plan_builder.h"

#define FLAGGER_PRIMARY "-primary"

typedef enum {
    STAGE_UNSETTLED, /* Being set up or taken down, or in a phase that is not known here. */
    STAGE_IDLE,
    STAGE_GATED, /* A change waits for approval before its run. */
    STAGE_ANALYSING,
    STAGE_PROMOTING,
    STAGE_FAILED,
} FlaggerStage;

FlaggerStage flagger_stage(const char *phase);

/* Of a raw or a cleaned Canary. */
bool flagger_skips_analysis(json_object *canary);
int flagger_threshold(json_object *canary);

/* What Flagger's last step was seen to do. */
typedef enum { TREND_UNKNOWN, TREND_ADVANCED, TREND_CHECK_FAILED } Trend;

typedef struct {
    Object meta;
    char *phase; /* Never NULL. */
    FlaggerStage stage;
    Time phase_since;
    Time run_since;
    Time stepped;
    Trend trend;
    int interval; /* Flagger looks at it once in so many seconds. */
    bool skips_analysis;
    bool suspended;
    char *switcher;  /* Shared: the field manager that last set spec.suspend. */
    char *aborter;   /* Shared: the one that last set the count of failed checks. */
    char *paused_at; /* rollscope's notes, or NULL. */
    char *resumed_at;
    int weight;
    int iteration;
    int iterations;
    int failed_checks;
    int threshold;
    char *applied;   /* Flagger's hash of the template that it last ran. */
    Fields *tracked; /* "secret/NAME" or "configmap/NAME" → a token for its data. */
} Canary;

/* NULL if the Canary has been deleted since the model last settled. */
Canary *flagger_canary(const Workload *workload);
/* NULL while there is no primary. */
const Side *flagger_primary(const Workload *workload);

/* Whether a primary's template is Flagger's copy of a target's. With `actors`, stamps may differ.
 */
bool flagger_is_copy(const Template *target, const Template *primary, const Actors *actors);

void flagger_evaluate(RuleContext *context);
extern const Planner flagger_planner;
