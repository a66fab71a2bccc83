/* Who writes to a cluster, and the fingerprints that give each away. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum { CERTAINTY_SEEN, CERTAINTY_REBUILT, CERTAINTY_LIKELY } Certainty;

const char *certainty_name(Certainty certainty);

typedef struct {
    const char *actor; /* An id, static or interned; never NULL. */
    Certainty certainty;
} Author;

typedef enum {
    ROLE_OTHER,
    ROLE_BY_HAND,    /* A person's tool: its restarts are meant. */
    ROLE_GITOPS,     /* Puts back what Git says. */
    ROLE_RELOADER,   /* Restarts pods when a Secret changes. */
    ROLE_AUTOSCALER, /* Owns the replica count. */
    ROLE_DELIVERY,   /* Runs canaries, and scales their sides as it needs. */
} ActorRole;

/* Every list is of space-separated patterns with `*`, and may be NULL. */
typedef struct {
    const char *id;
    ActorRole role;
    const char *managers;        /* Its field managers' names. */
    const char *stamps;          /* The template annotations it writes to force a restart. */
    const char *env_stamps;      /* The environment variables it writes for the same end. */
    bool digest;                 /* Its stamps derive from secret data. */
    bool common;                 /* Other tools write the same stamps. */
    const char *opt_ins;         /* Workload annotations that ask it for restarts. */
    const char *version;         /* The annotation in which it keeps a Secret's version. */
    const char *marks;           /* Label and annotation keys on the objects that it owns. */
    const char *pause_note;      /* The workload annotation that it keeps while it holds a pause. */
    const char *shared_managers; /* Those of its managers that other programs use too; no `*`. */
    bool data_hash; /* Its version is a hash of the data, and it also writes when that stays. */
    bool runs_helm; /* It has Helm built in, and so its writes may be a release's. */
    bool signs;     /* It begins a change-cause with its manager's name. */
    const char *restarts_only;  /* The one kind that it restarts; NULL if it restarts any. */
    const char *replace_advice; /* How to keep it from dropping fields that others wrote. */
} Actor;

#define ACTOR_UNKNOWN "unknown"

/* The built-in table, after any rows the user added. */
typedef struct Actors Actors;

Actors *actors_new(void);
void actors_free(Actors *actors);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Actors, actors_free)

/* Copies the row. It is tried before the built-in ones. */
void actors_add(Actors *actors, const Actor *row);

typedef enum {
    BY_MANAGER,
    BY_STAMP,
    BY_ENV_STAMP,
    BY_OPT_IN,
    BY_VERSION,
    BY_MARK,
    BY_PAUSE_NOTE,
} Fingerprint;

/* The first row with a matching fingerprint, or NULL. */
const Actor *actors_match(const Actors *actors, Fingerprint by, const char *text);

/* Whose stamp the template field at `path` is (see fields.h), or NULL if it is none. */
const Actor *actors_stamp(const Actors *actors, const char *path);

ActorRole actors_role(const Actors *actors, const char *id);
bool actors_run_helm(const Actors *actors, const char *id);

/* How to keep the actor with this id from dropping fields that others wrote. Never NULL. */
const char *actors_replace_advice(const Actors *actors, const char *id);
