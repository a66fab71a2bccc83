/* What an action would do, ready to show: it holds labels, never tokens, and no JSON. */
#pragma once

#include "model/views/diff.h"
#include "model/workload/workload.h"

typedef enum {
    ACTION_PAUSE,
    ACTION_RESUME,
    ACTION_REDEPLOY,
    ACTION_ROLLBACK,
    ACTION_PROMOTE,
    ACTION_ABORT,
    ACTION_RETRY,
    ACTION_COUNT,
} ActionType;

const char *action_name(ActionType type); /* The command's: "rollback". */
const char *action_verb(ActionType type); /* To start a sentence with: "Roll back". */

/* Whether the workload's kind has this action at all. If not, its preview says why. */
bool action_applies(const Workload *workload, ActionType type);

typedef struct {
    ActionType type;
    int revision; /* For a rollback; 0 for the suggested one. */
    bool force;   /* Overrides a refusal that is `forceable`. */
    bool full;    /* For a promotion: skips the remaining steps and analysis. */
} ActionRequest;

/* A revision in the rollback dialog. */
typedef struct {
    int revision;
    int helm_revision; /* Helm's revision, or 0. */
    Time time;         /* 0 if not known. */
    Author author;
    char *summary; /* What it changed: "image web:1 → web:2". */
    RevisionResult result;
    bool current;   /* It is what runs now, so choosing it is refused. */
    bool suggested; /* At most one is. */
} Choice;

typedef struct {
    ActionType type;
    char *context; /* "" where there is none, as in a pod. */
    char *namespace;
    char *name;      /* The workload's: what a protected context wants typed. */
    char *target;    /* "deployment/web" */
    char *title;     /* "Roll back deployment/web to revision 12" */
    bool needs_name; /* The context is protected. */

    char *refusal;  /* Why it cannot be done; NULL if it can. The rest may be filled even so. */
    bool forceable; /* ActionRequest.force overrides this refusal. */

    GPtrArray *diff;     /* DiffLine; never NULL. */
    char *outcome;       /* What happens next, or NULL. */
    GPtrArray *warnings; /* Strings, with commands between backquotes; never NULL. */
    char *command;       /* The nearest kubectl command, or NULL. */

    GPtrArray *choices; /* Choice, newest first; empty but for a rollback. */
    int revision;       /* The choice that the diff is of, or 0. */
} Preview;

/* With no more than its title. */
Preview *preview_new(const Workload *workload, ActionType type);
/* The first reason stands, unless it is forceable. */
void preview_refuse(Preview *preview, const char *reason);
/* A forceable refusal; or, if it is `forced`, a warning. */
void preview_refuse_unless_forced(Preview *preview, bool forced, const char *reason);
void preview_free(Preview *preview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Preview, preview_free)
