/* A HorizontalPodAutoscaler. */
#pragma once

#include "model/store/store.h"

#define INDEX_SCALES "scales" /* By "Kind/name" of the target. */

typedef struct {
    Object meta;
    int floor;
    bool keda;
    Time configured; /* The last change to its spec. */
} Autoscaler;
