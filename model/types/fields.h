/* A JSON tree flattened to sorted paths, which is small and quick to compare:
 *
 *     annotations[example.com/key]   containers[app].image   containers[app].env[PORT].value
 *
 * A workload's own fields, outside its template, start with FIELD_WORKLOAD. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct json_object;

#define FIELD_WORKLOAD "workload."
#define FIELD_REPLICAS FIELD_WORKLOAD "replicas"
#define FIELD_PAUSED FIELD_WORKLOAD "paused"
#define FIELD_SELECTOR FIELD_WORKLOAD "selector"
#define FIELD_ANNOTATIONS FIELD_WORKLOAD "annotations"

/* These annotations record rollscope as the author of a change after it has returned the changed
 * fields to their earlier manager. */
#define NOTE_REVISION "rollscope/revision"
#define NOTE_PAUSED_AT "rollscope/paused-at"

/* Both strings are interned. A value may hold tokens: show it through digest_aliases_show(). */
typedef struct {
    char *path;
    char *value;
} Field;

typedef GArray Fields;

Fields *fields_new(void);
void fields_add(Fields *fields, const char *path, const char *value);
/* Adds each member of `map` as group[KEY]. */
void fields_add_map(Fields *fields, const char *group, struct json_object *map);
void fields_sort(Fields *fields); /* Call once, after the last addition. */

static inline const Field *fields_at(const Fields *fields, guint index)
{
    return fields && index < fields->len ? &g_array_index(fields, Field, index) : NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared here.
#define EACH_FIELD(field, fields)                                                                  \
    for (const Field *field = fields_at(fields, 0), *field##_first = field; field;                 \
         field = fields_at(fields, (guint)(field - field##_first) + 1))
// NOLINTEND(bugprone-macro-parentheses)

const char *fields_get(const Fields *fields, const char *path);
/* The value at group[key], as in fields_get_key(fields, "labels", "app"). */
const char *fields_get_key(const Fields *fields, const char *group, const char *key);

/* A copy of the key if `path` is exactly group[key]; else NULL. */
char *field_key(const char *path, const char *group);

/* A copy of the key, if `path` is an annotation of the template or of the workload. */
char *field_annotation(const char *path);
/* A copy of the name, if `path` lies within an environment variable. */
char *field_variable(const char *path);

/* Whether `path` is an annotation that a controller or rollscope keeps for its own records. A
 * change to such an annotation is not an edit. */
bool field_is_bookkeeping(const char *path);

/* `before` or `after` is NULL where the field is absent. The strings belong to the compared
 * fields. */
typedef struct {
    char *path;
    char *before;
    char *after;
} Change;

/* Returns an array of Change. Either argument may be NULL, which means no fields. */
GPtrArray *fields_diff(const Fields *before, const Fields *after);
