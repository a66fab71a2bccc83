/* What is listed and watched. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct json_object;
typedef struct Object Object;
typedef struct Update Update;

typedef struct Resource {
    const char *plural; /* Also its name in output and in recordings. */
    const char *api;    /* "/apis/apps/v1" */
    const char
        *projection;  /* The members to keep, in the notation of kubeclient/json/projection.h. */
    const char *kind; /* "Deployment" */
    bool metadata_only;
    /* For Secrets: the projection that --secrets=digest uses, which includes the data. */
    const char *projection_with_data;
    bool holds_data;  /* Redaction keeps only its metadata and digests of its data. */
    bool is_revision; /* Its template never changes. */
    bool optional;    /* A CRD, which a cluster may lack. */

    /* Optional: takes out of a raw object what is not part of its state, before redaction. */
    void (*prune)(struct json_object *raw);
    /* Makes the compact form of a cleaned object; NULL for one that is of no use. */
    Object *(*read)(struct json_object *redacted);
    /* Optional: carries memory from one version to the next, and tells what changed. */
    void (*update)(const Update *update);
} Resource;

/* What every shape starts with; it leaves `metadata{` open. */
#define PROJECT_IDENTITY "metadata{name,namespace,uid,creationTimestamp,resourceVersion,"
#define PROJECT_OWNER "ownerReferences{kind,name,uid,controller}"
/* The best-known copies of a whole object are large, and need not even be parsed. */
#define PROJECT_ANNOTATIONS                                                                        \
    "annotations{*,-kubectl.kubernetes.io/last-applied-configuration,-kapp.k14s.io/original}"

extern const Resource resource_replicasets, resource_controllerrevisions, resource_pods,
    resource_events, resource_autoscalers, resource_services, resource_secrets, resource_configmaps;

/* Every resource, the kinds' own first; NULL past the last. */
const Resource *resource_at(guint index);
const Resource *resource_named(const char *plural);
