/* A recording that is open for reading, as far as it reached when it was opened. Between calls it
 * holds no lock, so a recorder can go on beside it, and can close the file. */
#pragma once

#include "app/recording/format.h"

typedef struct {
    gint64 id;
    char *context;
    char *server;
    char **namespaces; /* NULL for all. */
    Time last;
    gint64 clean_version; /* The CLEAN_VERSION of its recorder. */
} TapeRun;

typedef struct {
    gint64 id;
    const Resource *resource; /* NULL for one that this version does not know. */
    char *scope;
    char *dictionary;
} TapeSource;

typedef struct {
    gint64 id;
    const TapeRun *run;
    Time time;
    int type;
    const TapeSource *source; /* Of an observation. */
    guint limit;              /* Of a settling. */
    GBytes *body;             /* Or NULL. */
} TapeRow;

typedef struct Tape Tape;

/* Both fail with APP_ERROR_CONFIG, also for a recording that holds nothing yet. */
Tape *tape_open(const char *path, GError **error);
/* `data` must outlive the tape. */
Tape *tape_open_memory(const char *name, const unsigned char *data, size_t size, GError **error);
void tape_free(Tape *tape);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tape, tape_free)

/* The rows from which reading can start, oldest first and without their bodies; never empty. */
const GPtrArray *tape_bases(const Tape *tape);
const TapeRun *tape_last_run(const Tape *tape);
gint64 tape_last_id(const Tape *tape);

/* At most `count` TapeRow from `first` on; none past the end. NULL on failure, which is
 * APP_ERROR_NOT_FOUND if the recorder has pruned them: tape_bases() then starts later. */
GPtrArray *tape_read(Tape *tape, gint64 first, int count, GError **error);
/* The rows that a snapshot names. Fails likewise. */
GPtrArray *tape_read_members(Tape *tape, const TapeRow *snapshot, GError **error);

/* A row's body, as JSON text. */
char *tape_text(Tape *tape, const TapeRow *row, GError **error);
/* For text that is no JSON; returns false. */
bool tape_refuse(const Tape *tape, const TapeRow *row, GError **error);
