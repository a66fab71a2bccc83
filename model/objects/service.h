/* What stands beside a workload: its autoscaler and the Services that select its pods. */
#pragma once

#include "model/store/object.h"
#include "model/types/fields.h"

typedef struct {
    Object meta;
    Fields *selector; /* labels[KEY] */
    Fields *former;   /* The selector that it was seen to have before, or NULL. */
    Time configured;  /* When its selector was last written, at the latest. */
    char *hash;       /* Shared: the revision that it is pinned to, or NULL. */
} Service;

/* The first pair of a selector that a template's labels lack, or NULL. */
const Field *selector_unmet(const Fields *selector, const Fields *template);

/* Whether it selects the pods of a template, whose revision has `hash`. */
bool service_selects(const Service *service, const Fields *template, const char *hash);
