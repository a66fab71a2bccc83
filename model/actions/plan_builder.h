/* What a kind's action handlers use to fill in a plan. */
#pragma once

#include "model/actions/plan.h"
#include "model/rules/rule_context.h"

typedef struct {
    Workload *workload;
    const PlanInput *input;
    Plan *plan;
    Preview *preview;
    json_object *raw;  /* The subject, as just read. */
    Patch *patch;      /* For the subject. */
    RuleContext words; /* For context_keep(), context_command() and their like. */
} PlanBuilder;

typedef struct {
    void (*plan)(PlanBuilder *builder); /* NULL where the kind lacks the action. */
    const char *lacking;                /* What to do then; optional. */
    /* What it patches; NULL for the edited controller. */
    Object *(*target)(const Workload *workload);
    const char *subresource;
} ActionHandler;

struct Planner {
    ActionHandler steps[ACTION_COUNT];
    /* Optional, for a kind that claims. Sees the drafts for every other kind's workloads, and
     * objects if one that it could not claim seems to be its own. */
    void (*check_other_kinds)(PlanBuilder *builder);
};

/* The raw form of `object`. NULL if it is yet to be fetched, or is gone, which is a refusal. */
json_object *plan_fetch(PlanBuilder *builder, Object *object);

/* What the model has under that name in the workload's namespace, or NULL. */
gpointer plan_find(const PlanBuilder *builder, const Resource *resource, const char *name);

void plan_refuse(PlanBuilder *builder, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A refusal that force turns into a warning. One that is new at confirmation voids that. */
void plan_refuse_unless_forced(PlanBuilder *builder, const char *format, ...) G_GNUC_PRINTF(2, 3);
void plan_warn(PlanBuilder *builder, const char *format, ...) G_GNUC_PRINTF(2, 3);
void plan_outcome(PlanBuilder *builder, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The arguments of the nearest kubectl command. */
void plan_command(PlanBuilder *builder, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* If `text` is different at confirmation, nothing is written. */
void plan_precondition(PlanBuilder *builder, const char *text);

/* Sets a field outside the template, and shows it in the diff. Takes `value`. */
void plan_set(PlanBuilder *builder, const char *const *path, json_object *value);
/* Adds the difference between two templates to the diff. */
void plan_show(PlanBuilder *builder, const Template *before, const Template *after);
/* A raw template as the model would see it. */
Template *plan_template(const PlanBuilder *builder, json_object *raw);

/* The time in RFC 3339, but later than a `previous` stamp of the same second. That may be NULL. */
json_object *plan_stamp(const PlanBuilder *builder, json_object *previous);

/* These last as long as the draft. */
const char *plan_clean_text(PlanBuilder *builder,
                            const char *text); /* Raw text, fit to show; "" for NULL. */
/* "`rollscope --context prod -n shop resume deployment/web`" */
const char *plan_suggest(PlanBuilder *builder, ActionType type);
