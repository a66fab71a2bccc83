/* A workload's annotations, with who writes each and how often. */
#pragma once

#include "model/workload/workload.h"

typedef struct {
    char *key;
    char *value; /* NULL if it has been removed. */
    bool on_template;
    char *writers; /* "helm, doppler"; empty if not known. */
    int writes;
    int rollouts; /* Those in which nothing but annotations changed, this one among them. */
    Time last;
} AnnotationRow;

/* AnnotationRow, the busiest first. */
GPtrArray *view_annotations(const Workload *workload);
