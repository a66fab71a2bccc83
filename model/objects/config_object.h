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
    Object object;
    char *resource_version;
    char *marks;
    GArray *keys;  /* ConfigKey, by name. */
    Fields *data;  /* Key → token; only with --secrets=digest. */
    Fields *hints; /* The annotations that operators leave: key → value. */
    char *writer;  /* The field manager that last wrote its data. */
    Time written;  /* When, by managedFields. */

    /* Filled in by the update. */
    const Actor *keeper; /* The operator that keeps it, or NULL. */
    const char *version; /* The operator's; a token, within `hints`. */
    bool hollow;         /* That version came with the very same data. */
    Time changed;        /* The last change to its data; 0 if none shows since it was made. */
    Time heard;          /* When that was watched, by the clock of watched rollouts; or 0. */
    Author author;       /* Of that change. */
    Time refreshed; /* Its operator's last write before it was watched; the data may be the same. */
    Time recreated; /* When it was seen to be made again, or 0. */
    Time absent_since; /* When the one before it was deleted. */
} Config;

/* "Secret" or "ConfigMap". */
const char *config_kind(const Resource *resource);

/* False where none of its keys are known. */
bool config_lacks_key(const Config *config, const char *name);

/* The last change to what the pods read of it at their start, or 0. */
Time config_changed_for(const Config *config, const ConfigUse *use);

/* "Secret creds changed", with what is known of how. */
Entry *config_last_change(const Config *config);

#define PLACE_RELEASE "release" /* By the release's name. */

typedef struct {
    Object object;
    char *name;
    Time written; /* Helm's last write to it. */
    int number;
    char *status;      /* "deployed", "failed", "pending-upgrade" */
    char *error;       /* For a failed one: NULL until it is read, and empty if it cannot be. */
    char *writer;      /* Shared: the field manager of its Secret. */
    bool was_deployed; /* It was seen as "deployed". A failed one can become "superseded" too. */
    bool asked;        /* Its error is being fetched. */
} Release;

/* NULL if the Secret is no release of Helm's. */
Release *release_read(struct json_object *cleaned);
void release_update(const Update *update);
bool release_is(const Object *secret);

/* Whether the actor with this id may have made the release: Helm, or a tool with Helm built in. */
bool release_may_be_by(const Release *release, const Actors *actors, const char *id);

/* Its present status, as a line of the timeline. */
Entry *release_entry(const Release *release, Time time, Certainty certainty);

/* Of `releases`, the one that Helm was applying at `time`: the newest begun by then. Of several
 * begun in one second, the first that is newer than `after`. */
const Release *release_at(const GPtrArray *releases, Time time, int after);
