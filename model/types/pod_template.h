/* A pod template. It never changes, and is shared by counting. */
#pragma once

#include "model/types/actor.h"
#include "model/types/fields.h"
#include "model/types/resource.h"

#define CHANGE_CAUSE "kubernetes.io/change-cause"

/* The labels in which controllers name a revision. */
#define REVISION_HASH_LABELS "pod-template-hash rollouts-pod-template-hash controller-revision-hash"

/* A Secret or ConfigMap that the pods read. */
typedef struct {
    const Resource *resource;
    char *name;
    bool at_start; /* By environment or subPath, which the kubelet never refreshes. */
    bool required;
    char
        *keys; /* Those read at start, separated by spaces; NULL if that is all of them, or none. */
} ConfigUse;

typedef struct {
    Fields *fields;
    GPtrArray *uses;     /* ConfigUse, each object once. */
    int startup_seconds; /* How long its probes allow a start to take. */
    char *container;     /* The main one, which is no sidecar; shared, as its image is. */
    char *image;
    guint hash;
} Template;

/* From a cleaned spec.template, which may be NULL. Controllers' hash labels are left out. */
Template *template_new(struct json_object *redacted);
Template *template_ref(Template *template);
void template_unref(Template *template);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Template, template_unref)

/* False if either is NULL. */
bool template_equal(const Template *one, const Template *other);
bool template_equal_but_stamps(const Template *one, const Template *other, const Actors *actors);

/* An array of Change. Either side may be NULL. */
GPtrArray *template_diff(const Template *before, const Template *after);

/* A map of labels as labels[KEY], unsorted, without the controllers' hash labels. */
Fields *template_labels(struct json_object *map);

/* The main container's image, or NULL. */
const char *template_image(const Template *template);

/* The member that tells one item of a list from the others: "name" for "containers".
 * NULL for a list that is compared as a whole. */
const char *template_list_key(const char *list);
