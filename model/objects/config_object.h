/* A Secret or a ConfigMap, as far as its metadata describes it. */
#pragma once

#include "model/store/object.h"
#include "model/types/history.h"

/* Redaction adds this member to the metadata: one token for all labels and annotation keys. */
#define CONFIG_METADATA_TOKEN "marks"

/* One key of the data, as managedFields describes it. The strings are interned. */
typedef struct {
    char *name;
    char *owner;  /* A field manager. */
    Time written; /* The owner's last write, to this key or to anything else. */
    Time changed; /* 0 if no change is known. */
} ConfigKey;

typedef struct {
    Object meta;
    char *resource_version;
    char *metadata_token;
    GArray *keys;        /* ConfigKey, by name. */
    Fields *data;        /* Key → token; only with --secrets=digest. */
    Fields *annotations; /* The annotations that operators write: key → value. */
    char *writer;        /* The field manager that last wrote the data. */
    Time written;        /* The time of that write, from managedFields. */

    /* config_update() fills in the members below. */
    const Actor *managed_by; /* The operator that syncs the object, or NULL. */
    const char *version;     /* The operator's version: a token that `annotations` owns. */
    bool data_unchanged;     /* That version has the same data as the one before. */
    Time changed;            /* The last change to the data; 0 if none is known since creation. */
    Time observed_at; /* When that change was watched, on the clock of watched rollouts; or 0. */
    Author author;    /* Of that change. */
    /* The operator's last write before the watch began; the data may be the same. */
    Time refreshed;
    Time recreated;    /* When the object was seen to be recreated, or 0. */
    Time absent_since; /* When the previous object of this name was deleted. */
} ConfigObject;

/* Returns false if none of the object's keys are known. */
bool config_lacks_key(const ConfigObject *config, const char *name);

/* The last change to the keys that the pods read at start, or 0. */
Time config_changed_for(const ConfigObject *config, const ConfigUse *use);

/* A timeline entry for the last change: "Secret creds last changed". */
Entry *config_last_change(const ConfigObject *config);
