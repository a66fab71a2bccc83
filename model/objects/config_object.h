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

/* False where none of its keys are known. */
bool config_lacks_key(const ConfigObject *config, const char *name);

/* The last change to what the pods read of it at their start, or 0. */
Time config_changed_for(const ConfigObject *config, const ConfigUse *use);

/* "Secret creds changed", with what is known of how. */
Entry *config_last_change(const ConfigObject *config);
