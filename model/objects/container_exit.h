/* How a container last ended, and how far the clock is off by which its node dates that. */
#pragma once

#include "model/store/object.h"

enum { EXIT_CODE_UNKNOWN = -1 };

/* A crashing container runs between back-offs, so only its restarts show that it is not
 * starting. */
enum { RESTARTS_OF_A_LOOP = 2 };

/* The latest end of a container that should have kept running. */
typedef struct {
    char *container; /* Interned. */
    int exit_code; /* EXIT_CODE_UNKNOWN if the kubelet has dropped it; the times are then estimates.
                    */
    int restarts;  /* Of this container. */
    bool out_of_memory;
    bool never_started; /* The runtime could not start its process. */
    bool is_current; /* It is in `state`, not `lastState`, so its log is not the "previous" one. */
    Time started;    /* These two are 0 if not known. */
    Time finished;
    Time running_since; /* When the container started again; 0 while it is not running. */
    /* The times above are the node's. Its clock is about this many seconds behind the server's. */
    int clock_lag;
    bool lag_was_watched; /* It was measured as the container exited or restarted. */
} ContainerExit;

enum {
    /* A node's times may differ by this much from when they are seen, though its clock is right. */
    REPORTED_WITHIN = 15,
    /* A clock that is further off fails the checks of certificates and tokens. */
    GREATEST_LAG = HOUR,
};

/* `status` is an item of containerStatuses. */
ContainerExit *container_exit_read(struct json_object *status);
/* The same for a container that runs again, in a pod that the kubelet took on at `accepted`. */
ContainerExit *container_exit_read_restart(struct json_object *status, Time accepted);
void container_exit_free(ContainerExit *exit); /* Accepts NULL. */

/* The seconds by which a node's clock is behind, from the two dates of one moment; 0 if it is not
 * behind, or the difference is too small or too large to be its clock's. */
int clock_lag_between(Time on_server, Time on_node);
/* The seconds by which the node's clock was behind when the pod started; 0 if nothing shows it. */
int clock_lag_at_start(struct json_object *pod);

/* Completes `after` from the exit in the pod's version before `update`. Either may be NULL.
 * `new_restarts` counts those of all the pod's containers between the two. */
void container_exit_update(const Update *update, const ContainerExit *before, ContainerExit *after,
                           int new_restarts);

/* "container app exited with code 1" */
char *container_exit_describe(const ContainerExit *exit);
/* Whether the container had run for so long that this exit is not part of a loop. */
bool container_exit_follows_long_run(const ContainerExit *exit);
/* The seconds that the container had run; 0 if not known. */
gint64 container_exit_run_time(const ContainerExit *exit);
