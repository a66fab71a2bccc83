/* A session's incidents, and the groups that `release/`, `secret/`, `configmap/` and `node/` name.
 */
#pragma once

#include "app/session/session.h"

/* Whether the incident troubles a selected workload. One without workloads is selected unless there
 * is a selector, or a recording's namespaces leave it out. */
bool session_selects_incident(const Session *session, const Incident *incident);
/* The incidents that are selected, the worst first. The caller owns the array. */
GPtrArray *session_incidents(const Session *session);

/* The one release that "release/NAME" means. The errors of this function and the next are as for
 * session_find(). */
const Release *session_find_release(const Session *session, const char *name, GError **error);

/* What the name of a group means. Valid until the next observation or reconcile. */
typedef struct {
    CauseType type;
    const char *namespace; /* NULL for a node, and for a release that has none. */
    const char *name;
    const Release *release;   /* For a release. */
    const Resource *resource; /* For the others. */
    /* A ConfigObject or a Node. NULL if only the workloads tell of it: it is missing, or the role
     * cannot read it. */
    const Object *object;
} NamedGroup;

/* Finds the group for a NAME that name_group() accepts. */
bool session_find_group(const Session *session, const char *name, NamedGroup *group,
                        GError **error);
/* The group's selected workloads: members, readers, or those on the node. In the table's order. */
GPtrArray *session_group_workloads(const Session *session, const NamedGroup *group);
