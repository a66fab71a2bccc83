/* A Secret or a ConfigMap, known by its metadata; and Helm's releases, which are Secrets too. */
#pragma once

#include "model/history.h"
#include "model/object.h"

/* Cleaning leaves this in a Secret's metadata: one token for all its labels and annotations. */
#define CONFIG_MARKS "marks"

typedef struct {
    Object object;
    char *resource_version;
    char *marks;
    char *keys;    /* The names in its data, separated by spaces. */
    Fields *data;  /* Key → token; only with --secrets=digest. */
    Fields *hints; /* The labels and annotations that operators leave: key → value. */
    char *writer;  /* The field manager that last wrote its data. */
    Time written;  /* When, by managedFields. */

    /* Filled in by the update. */
    const Actor *operator; /* Who keeps it, or NULL. */
    const char *version;   /* The operator's; a token, within `hints`. */
    Time changed;          /* The last change to its data; 0 if none shows since it was made. */
    Author author;         /* Of that change. */
    Time recreated;        /* When it was seen to be made again, or 0. */
    Time absent_since;     /* When the one before it was deleted. */
    Time since;            /* When it was first seen. */
} Config;

/* "Secret" or "ConfigMap". */
const char *config_kind(const Resource *resource);

#define PLACE_RELEASE "release" /* By the release's name. */

typedef struct {
    Object object;
    char *name;
    int number;
    char *status; /* "deployed", "failed", "pending-upgrade" */
    char *error;  /* For a failed one: NULL until it is read, and empty if it cannot be. */
    bool asked;   /* Its error is being fetched. */
} Release;
