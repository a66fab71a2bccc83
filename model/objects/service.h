/* A Service, reduced to its selector. */
#pragma once

#include "model/store/object.h"
#include "model/types/fields.h"

typedef struct {
    Object meta;
    Fields *selector; /* labels[KEY] */
    Fields *former;   /* The previous selector, if a change was seen; else NULL. */
    Time configured;  /* The latest time at which the selector can have been written. */
    char *hash;       /* Interned: the revision hash that the selector requires, or NULL. */
} Service;

/* The first pair of a selector that a template's labels lack, or NULL. */
const Field *selector_first_mismatch(const Fields *selector, const Fields *template);

/* Whether the Service selects the pods of a template whose revision has `hash`. */
bool service_selects(const Service *service, const Fields *template, const char *hash);
