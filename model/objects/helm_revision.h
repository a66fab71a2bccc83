/* One revision of a Helm release, read from the labels of its Secret. */
#pragma once

#include "model/store/store.h"

#define INDEX_RELEASE "release" /* By the release's name. */

typedef struct {
    Object meta;
    char *name;
    Time written; /* Helm's last write to it. */
    int number;
    char *status;      /* "deployed", "failed", "pending-upgrade" */
    char *error;       /* For a failed one: NULL until it is read, and empty if it cannot be. */
    char *writer;      /* Shared: the field manager of its Secret. */
    bool was_deployed; /* It was seen as "deployed". A failed one can become "superseded" too. */
    bool asked;        /* Its error is being fetched. */
} HelmRevision;

/* NULL if the Secret is no release of Helm's. */
HelmRevision *helm_revision_read(struct json_object *redacted);
void helm_revision_update(const Update *update);
bool secret_is_helm_revision(const Object *secret);

/* Whether the actor with this id may have made the release: Helm, or a tool with Helm built in. */
bool helm_revision_may_be_by(const HelmRevision *helm_revision, const Actors *actors,
                             const char *id);

/* Its present status, as a line of the timeline. */
Entry *helm_revision_entry(const HelmRevision *helm_revision, Time time, Certainty certainty);

/* Of `helm_revisions`, the one that Helm was applying at `time`: the newest begun by then. Of
 * several begun in one second, the first that is newer than `after`. */
const HelmRevision *helm_revision_at(const GPtrArray *helm_revisions, Time time, int after);
