/* The cleaning stage, through which every object passes before the model or a recording sees it.
 * What comes out has no Secret value, no digest, no free-form value that could be a secret, no
 * embedded object and no control character. It must never be sent back to the cluster. */
#pragma once

#include "model/redact/mask.h"
#include "model/types/actor.h"
#include "model/types/resource.h"
#include "util/json_path.h"

/* Raise it when cleaning hides more, so that older recordings are cleaned again as they are read.
 */
enum { REDACT_VERSION = 1 };

typedef struct {
    Mask *mask;
    const Actors *actors;
    bool again; /* Set by redact_again() alone. */
} Redactor;

/* For a recorded object, release error or source's state that an earlier version has cleaned: hides
 * in place what that one left in clear, and keeps its tokens. */
void redact_again(const Redactor *redactor, const Resource *resource, json_object *body);

/* Changes `object` in place. `resource` may be NULL for a part of one, such as a template. */
void redact_object(const Redactor *redactor, const Resource *resource, json_object *object);

/* A label's value as cleaning leaves it, to compare a selector with. */
char *redact_label(const Redactor *redactor, const char *key, const char *value);

/* Takes the error line out of a failed Helm release's Secret, and wipes the record in `secret`.
 * With `secret` NULL (it could not be fetched) or unreadable, the result says only that. */
json_object *redact_helm_error(const char *namespace, const char *name, json_object *secret);
