/* Streams the timeline entries that match a command's NAME, -l and --since: first the past, then
 * `synced`, then each new entry. */
#pragma once

#include "app/session/session.h"

/* `workload` is NULL for a gap, for `synced`, and if it has just been deleted. */
typedef void (*TimelineStreamFunc)(const Entry *entry, const Workload *workload, void *data);

typedef struct TimelineStream TimelineStream;

/* `name` may be NULL. Free the stream before the session. */
TimelineStream *timeline_stream_new(Session *session, const char *name, TimelineStreamFunc each,
                                    void *data);
void timeline_stream_free(TimelineStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TimelineStream, timeline_stream_free)

/* Streams a cluster's past, or a whole recording. In a recording, NAME need not exist from the
 * start. */
bool timeline_stream_load(TimelineStream *stream, GError **error);
