/* Judges one workload's rollout for `wait`. It reads no clock and prints nothing. */
#pragma once

#include "model/workload/workload.h"

typedef enum { GATE_PENDING, GATE_OPEN, GATE_FAILED } GateState;

typedef struct {
    gint64 stable_for; /* Seconds. */
    gint64 grace;
    /* One line of progress, which is not repeated. `finding` goes with a failure, or is NULL. */
    void (*say)(const char *line, const Finding *finding, void *data);
    void *data;
} GateRules;

typedef struct Gate Gate;

/* Waits for the template that the workload has now. */
Gate *gate_new(const Workload *workload, const GateRules *rules);
void gate_free(Gate *gate);

/* `workload` is NULL once it is deleted. `now` is the server's clock, and `clock` a steady one in
 * microseconds. An open gate closes again if the pods do not stay ready. */
GateState gate_evaluate(Gate *gate, const Workload *workload, Time now, gint64 clock);

/* What it was judged on may be out of date: after a pause, the stable time starts again. */
void gate_doubt(Gate *gate, const char *why, gint64 clock);

/* The pods that run the awaited change, or NULL. */
const RevisionPods *gate_revision(const Workload *workload);
