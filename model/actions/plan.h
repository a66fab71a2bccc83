/* Planning an action: a pure function of a workload and of raw objects fetched for the purpose.
 * The model helps to choose and to explain, but nothing of it enters a patch.
 *
 * A planner asks for raw objects as it goes. If one is missing, the plan says that it is wanted,
 * and the caller fetches it and plans again. */
#pragma once

#include "model/actions/patch.h"
#include "model/actions/preview.h"
#include "model/redact/redact.h"

typedef struct {
    ActionRequest request;
    Time time;       /* For stamps. The same time and objects give the same patch. */
    GHashTable *raw; /* The uid of a wanted Object → what a GET by its name gave; NULL for 404. */
    const Redactor *redactor;
    bool reveal;   /* The diff shows literal values. */
    int previewed; /* The revision of the last preview, which a newer suggestion does not replace.
                    */
} PlanInput;

typedef struct {
    GPtrArray *wanted; /* Object. Unless this is empty, the rest is unfinished. */
    Preview *preview;
    Object *object;          /* What is patched. */
    const char *subresource; /* Or NULL. */
    Patch *patch;            /* NULL if the action is refused. */
    GString *preconditions;  /* What the plan rests on that the patch itself cannot test. */
} Plan;

Plan *plan_new(Workload *workload, const PlanInput *input);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* Whether a confirmation of `previewed` holds for `fresh`. */
bool plan_same(const Plan *previewed, const Plan *fresh);

/* The object that an action would patch, and through which subresource; NULL if there is none. */
Object *plan_target(const Workload *workload, ActionType type, const char **subresource);
