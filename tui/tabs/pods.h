/* The Pods tab's list, which the Logs tab steps through too. */
#pragma once

#include "tui/context.h"

typedef struct {
    const Pod *pod;
    const RevisionPods *cohort;
} ListedPod;

/* An array of ListedPod: the newest revision first, and within each those in trouble. */
GArray *pods_list(const Workload *workload);
/* The index of the pod that the user picked, or -1. */
int pods_picked(const Ui *ui, const GArray *pods);
/* With none picked, it starts from the first. */
void pods_step(Ui *ui, const Workload *workload, int distance);
