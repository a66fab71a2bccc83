/* The watch of one resource in one scope: its objects, and whether they are current. */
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
    bool listed;   /* A list has completed, so `objects` is or once was complete. */
    bool listing;  /* A list is under way. */
    guint pass;    /* Counts lists. An object from an earlier pass is gone when a list ends. */
    GHashTable *objects;
} Source;

Source *source_new(const Resource *resource, const char *scope);
void source_free(Source *source);

/* Whether the source's objects are shown although the role may not watch them. */
bool source_is_unwatched(const Source *source);

/* Whether the source is optional and has not been read. Its state then deserves no warning. */
bool source_is_unused(const Source *source);

/* The object of this name, or NULL. */
Object *source_find(const Source *source, const char *namespace, const char *name);
