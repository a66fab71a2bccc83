/* The entries that a command's NAME, -l and --since let through, in the order of telling: the
 * past, `synced`, and then each as it comes. */
#pragma once

#include "app/session/session.h"

/* `workload` is NULL for a gap, for `synced`, and if it has just been deleted. */
typedef void (*ChronicleFunc)(const Entry *entry, const Workload *workload, void *data);

typedef struct Chronicle Chronicle;

/* `name` may be NULL. It becomes the session's listener; `changed` may be NULL. */
Chronicle *chronicle_new(Session *session, const char *name, ChronicleFunc each,
                         void (*changed)(void *data), void *data);
void chronicle_free(Chronicle *chronicle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chronicle, chronicle_free)

/* Tells a cluster's past, or all of a recording. In a recording NAME may come and go. */
bool chronicle_load(Chronicle *chronicle, GError **error);
