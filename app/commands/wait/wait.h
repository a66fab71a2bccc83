/* What `wait` follows: workloads, and releases, which bring their hooks and members. targets.c
 * finds them, wait.c evaluates them, and output.c prints the results. */
#pragma once

#include "app/cli/invocation.h"
#include "app/commands/wait/log_tail.h"
#include "app/session/recheck.h"
#include "model/diagnosis/verdict.h"

#include <stdio.h>

typedef struct Wait Wait;

typedef struct Target {
    Wait *wait;
    char *uid; /* A workload's uid, or a release's id. */
    ObjectRef ref;
    char *title;   /* "deployment/web in shop" */
    char *version; /* A workload's, or NULL. */
    GateState state;
    char *said;       /* The last line of progress, or NULL. */
    Finding *finding; /* The finding that came with that line, or NULL. */
    gint64 changed;   /* When it opened or failed, or 0. All times here are monotonic. */

    /* Exactly one of the two is set. */
    Gate *gate;
    ReleaseGate *release_gate;

    const struct Target *release; /* The release that brought this workload, or NULL. */
    bool is_hook;
    bool needs_record; /* A release that has no verdict without its tool's record. */
    int revision;      /* The newest when the gate was made. */
    Recheck *recheck;  /* Only while every gate is open. */
    bool confirmed;
    gint64 log_deadline; /* 0 unless a crash log is awaited. */
} Target;

struct Wait {
    const Invocation *invocation;
    Session *session;
    GPtrArray *targets; /* The workloads; NULL until the cluster has been read. */
    GPtrArray *releases;
    GHashTable *uids; /* The uids of `targets` and `releases`. */
    LogTail *tail;
    gint64 started;
    gint64 deadline;

    GError *retried;   /* The failed list for which the targets are sought again; or NULL. */
    bool overdue;      /* The deadline has passed, and this is the last evaluation. */
    bool outgrown;     /* A release ships to a namespace that is not watched. */
    bool cannot_widen; /* The name of that namespace is not valid. */
    bool cancelled;
    bool ended;
    ExitCode code;
    GError *error;
};

/* Finds what the names or -l mean, and fails if the role cannot read the evidence about it. */
bool targets_find(Wait *wait, GError **error);
/* Adds the release's members and hooks that are not yet targets. */
bool targets_add_members(Wait *wait, const Target *release, GError **error);
void targets_clear(Wait *wait);

void target_set_state(Target *target, GateState state);
void target_forget_recheck(Target *target);
/* Follows a member's new template, if the awaited version of its release wrote that. */
void target_follow_release(Target *target, const Workload *workload);

/* Both return NULL once the target is deleted. */
const Workload *target_workload(const Target *target);
const Release *target_release(const Target *target);
/* Why a release has no verdict, however ready its workloads are; or NULL. */
char *target_unproved(const Target *target);

/* Prints a line of progress. `finding` may be NULL. */
void target_print(const Target *target, const char *message, const Finding *finding);
/* Prints why the wait timed out, the last logs, the summary and the result. Also appends the
 * summary to `file`, unless that is NULL. Returns the exit code. */
ExitCode wait_print_result(Wait *wait, FILE *file);
