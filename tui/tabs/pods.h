/* The Pods tab's list, which the Logs tab steps through too. */
#pragma once

#include "tui/context.h"

typedef struct {
    const Pod *pod;
    const RevisionPods *revision;
} ListedPod;

/* Returns an array of ListedPod: the newest revision first, and within each the failing pods
 * first. */
GArray *pods_list(const Workload *workload);
/* Returns the index of the pod that the user picked, or -1. */
int pods_picked(const Ui *ui, const GArray *pods);
/* Picks the pod `distance` away from the picked one, or from the first if none is picked. */
void pods_step(Ui *ui, const Workload *workload, int distance);
