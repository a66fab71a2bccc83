/* The entries that a command's NAME, -l and --since let through, in the order of telling: the
 * past, `synced`, and then each as it comes. */
#pragma once

#include "app/session/session.h"

/* `workload` is NULL for a gap, for `synced`, and if it has just been deleted. */
typedef void (*TimelineStreamFunc)(const Entry *entry, const Workload *workload, void *data);

typedef struct TimelineStream TimelineStream;

/* `name` may be NULL. It becomes the session's listener; `changed` may be NULL. */
TimelineStream *timeline_stream_new(Session *session, const char *name, TimelineStreamFunc each,
                                    void *data);
void timeline_stream_free(TimelineStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TimelineStream, timeline_stream_free)

/* Tells a cluster's past, or all of a recording. In a recording NAME may come and go. */
bool timeline_stream_load(TimelineStream *stream, GError **error);
