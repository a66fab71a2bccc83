/* A tree of JSON flattened to sorted paths, which is small, and quick to compare:
 *
 *     annotations[example.com/key]    containers[app].image    containers[app].env[PORT].value
 *
 * A workload's own fields, outside its template, start with FIELD_WORKLOAD. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define FIELD_WORKLOAD "workload."
#define FIELD_REPLICAS FIELD_WORKLOAD "replicas"
#define FIELD_PAUSED FIELD_WORKLOAD "paused"

/* Both are shared strings. A value may hold tokens: show it through labels_show(). */
typedef struct {
    char *path;
    char *value;
} Field;

typedef GArray Fields;

Fields *fields_new(void);
void fields_add(Fields *fields, const char *path, const char *value);
void fields_sort(Fields *fields); /* Once, after the last addition. */

const char *fields_get(const Fields *fields, const char *path);
/* The value at group[key], as in fields_get_key(fields, "labels", "app"). */
const char *fields_get_key(const Fields *fields, const char *group, const char *key);

/* If `path` is group[key] and no more, a copy of the key; else NULL. */
char *field_key(const char *path, const char *group);

/* A side is NULL where the field is absent. The strings belong to the compared fields. */
typedef struct {
    char *path;
    char *before;
    char *after;
} Change;

/* An array of Change. Either side may be NULL, for "no fields". */
GPtrArray *fields_diff(const Fields *before, const Fields *after);
