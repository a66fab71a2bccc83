/* What stands beside a workload: its autoscaler and the Services that select its pods. */
#pragma once

#include "model/fields.h"
#include "model/object.h"

#define PLACE_SCALES "scales" /* By "Kind/name" of the target. */

/* In the Event with which an autoscaler lifts the count to its floor. */
#define AUTOSCALER_LIFTS "below Spec.MinReplicas"

typedef struct {
    Object object;
    int floor;
    bool keda;
    Time configured; /* The last change to its spec. */
} Autoscaler;

#define PLACE_SELECTS "selects" /* By "labels[KEY]=VALUE", for one pair of the selector. */

typedef struct {
    Object object;
    Fields *selector; /* labels[KEY] */
    Time configured;  /* When its selector was last written, at the latest. */
    char *hash;       /* Shared: the revision that it is pinned to, or NULL. */
} Service;

/* Whether it selects the pods of a template, whose revision has `hash`. */
bool service_selects(const Service *service, const Fields *template, const char *hash);
