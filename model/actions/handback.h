/* Handing fields back after a write. The server books what a patch changes to rollscope. A tool
 * that deploys by server-side apply, an applier, then meets a conflict on those fields, and never
 * removes them. A second patch, of metadata.managedFields alone, prevents both. */
#pragma once

#include "model/actions/patch.h"

#define RESTARTED_AT "kubectl.kubernetes.io/restartedAt"

/* Paths as in fieldset.h. */
#define HANDBACK_SELECTOR PATH("f:spec", "f:selector")
#define HANDBACK_RESTART                                                                           \
    PATH("f:spec", "f:template", "f:metadata", "f:annotations", ("f:" RESTARTED_AT))

typedef struct HandBack HandBack;

/* Whether some applier owns this path of a raw object, or one below it. */
bool handback_is_applied(json_object *raw, const char *const *path);

/* For the write that made `after` of `before`. NULL if it leaves nothing to hand back. */
HandBack *handback_new(json_object *before, json_object *after);
void handback_free(HandBack *handback);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HandBack, handback_free)

/* The field managers that it is for, fit to show: "helm". */
const char *handback_appliers(const HandBack *handback);

/* The patch for the object as it is in `raw`, which holds only for that resourceVersion. It leaves
 * alone what others have written since. NULL if nothing is left to do. */
Patch *handback_patch(const HandBack *handback, json_object *raw);
