/* Kubeconfig files, merged: the first to name a cluster, user or context supplies all of it. */
#pragma once

#include "kubeclient/json/json_get.h"

#include <stdbool.h>

typedef enum { KUBE_CLUSTERS, KUBE_USERS, KUBE_CONTEXTS, KUBE_SECTIONS } KubeSection;

typedef struct {
    char *name;
    json_object *fields; /* NULL if the entry is empty */
    char *file;          /* absolute; the entry's relative paths start beside it */
} KubeEntry;

KubeEntry *kube_entry_copy(const KubeEntry *entry);
void kube_entry_free(KubeEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KubeEntry, kube_entry_free)

typedef struct {
    GHashTable *sections[KUBE_SECTIONS]; /* name to KubeEntry */
    char *current_context;
} KubeFiles;

KubeFiles *kube_files_new(void);
void kube_files_free(KubeFiles *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KubeFiles, kube_files_free)

bool kube_files_add(KubeFiles *files, const char *path, GError **error);
bool kube_files_add_text(KubeFiles *files, const char *path, const char *text, size_t length,
                         GError **error);

/* The entry; an empty one if `name` is NULL; NULL and an error if there is none of that name. */
const KubeEntry *kube_files_find(const KubeFiles *files, KubeSection section, const char *name,
                                 GError **error);
/* Sorted and NULL-terminated. */
char **kube_files_names(const KubeFiles *files, KubeSection section);

/* The entry as its file has it now; NULL if it is gone, or the file cannot be read again. */
KubeEntry *kube_entry_reread(const KubeEntry *entry, KubeSection section);
/* `path` made absolute from the entry's directory; NULL for NULL. */
char *kube_entry_resolve(const KubeEntry *entry, const char *path);
