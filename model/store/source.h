/* One resource in one scope, and how far it can be trusted. */
#pragma once

#include "model/types/observation.h"
#include "model/types/resource.h"
#include "util/text.h"

const char *source_state_name(SourceState state);

typedef struct {
    const Resource *resource;
    char *scope; /* NULL for all namespaces. */
    SourceState state;
    Time since;    /* For SOURCE_STALE. */
    char *message; /* Or NULL. */
    bool listed;   /* Its objects are, or once were, all here. */
    bool listing;  /* A list is under way. */
    guint pass;    /* Counts lists; an object that the last one did not touch is gone. */
    GHashTable *objects;
} Source;

Source *source_new(const Resource *resource, const char *scope);
void source_free(Source *source);

/* Whether its objects are shown though the role may not follow their changes. */
bool source_is_unwatched(const Source *source);

/* The object of this name, or NULL. */
Object *source_find(const Source *source, const char *namespace, const char *name);
