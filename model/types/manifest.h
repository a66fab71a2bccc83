/* The part of an object that people write, kept so that its next version can be compared. */
#pragma once

#include "model/types/fields.h"
#include "util/text.h"

/* One entry of managedFields. The strings are interned. */
typedef struct {
    char *manager;
    Time time;
    char *fields; /* The fields of the spec that it owns, as a list to show; or NULL. */
} ManifestWriter;

typedef struct Manifest {
    Fields *fields;     /* The spec, as in "ports[http].targetPort", and annotations[KEY]. */
    GPtrArray *writers; /* ManifestWriter, oldest first, without those of the status. */
    gint64 generation;
} Manifest;

Manifest *manifest_read(struct json_object *redacted);
void manifest_free(Manifest *manifest);

/* Whether no field differs. True if either is NULL. */
bool manifest_equal(const Manifest *one, const Manifest *other);
