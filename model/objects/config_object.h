/* A Secret or a ConfigMap, known by its metadata; and Helm's releases, which are Secrets too. */
#pragma once

#include "model/store/object.h"
#include "model/types/history.h"

/* Cleaning leaves this in a Secret's metadata: one token for its labels and annotation keys. */
#define CONFIG_MARKS "marks"

/* One key of the data, as managedFields knows it. The strings are shared. */
typedef struct {
    char *name;
    char *owner;  /* A field manager. */
    Time written; /* The owner's last write, to this key or to anything else. */
    Time changed; /* 0 if no change shows. */
} ConfigKey;

typedef struct {
    Object meta;
    char *resource_version;
    char *marks;
    GArray *keys;  /* ConfigKey, by name. */
    Fields *data;  /* Key → token; only with --secrets=digest. */
    Fields *hints; /* The annotations that operators leave: key → value. */
    char *writer;  /* The field manager that last wrote its data. */
    Time written;  /* When, by managedFields. */

    /* Filled in by the update. */
    const Actor *managed_by; /* The operator that keeps it, or NULL. */
    const char *version;     /* The operator's; a token, within `hints`. */
    bool data_unchanged;     /* That version came with the very same data. */
    Time changed;            /* The last change to its data; 0 if none shows since it was made. */
    Time observed_at;        /* When that was watched, by the clock of watched rollouts; or 0. */
    Author author;           /* Of that change. */
    Time refreshed; /* Its operator's last write before it was watched; the data may be the same. */
    Time recreated; /* When it was seen to be made again, or 0. */
    Time absent_since; /* When the one before it was deleted. */
} ConfigObject;

/* "Secret" or "ConfigMap". */
const char *config_kind(const Resource *resource);

/* False where none of its keys are known. */
bool config_lacks_key(const ConfigObject *config, const char *name);

/* The last change to what the pods read of it at their start, or 0. */
Time config_changed_for(const ConfigObject *config, const ConfigUse *use);

/* "Secret creds changed", with what is known of how. */
Entry *config_last_change(const ConfigObject *config);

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
