/* A story happens in a World, and is checked from every viewer's seat. */
#pragma once

#include "model/kinds/common.h"
#include "tests/unit/support/fake_cluster.h"

typedef struct {
    const char *name;
    void (*happen)(FakeCluster *cluster);
    const char *live;   /* The codes that stand for a viewer who watched, in alphabetical order. */
    const char *late;   /* For one who came afterwards; NULL if the same. */
    const char *state;  /* For both; NULL where their findings make it differ. */
    const char *actors; /* Of the watched rollouts, in order; NULL to leave it unchecked. */
    const char *says;   /* Part of what the live viewer was told, or of a finding; or NULL. */
    const char *late_says; /* Part of the late viewer's timeline; or NULL. */
} Story;

/* Runs each as a test of its own. Returns the number that failed. */
int stories_run(const char *group, const Story *stories, size_t count);

/* Steps that many stories share. */

#define DOPPLER_STAMP "secrets.doppler.com/secretsupdate.creds"
#define WAITING(reason) "'state':{'waiting':{'reason':'" reason "','message':'it says " reason "'}}"
#define CONFIG_ERROR(message)                                                                      \
    "'state':{'waiting':{'reason':'CreateContainerConfigError','message':'" message "'}}"
#define UNREADY "" /* For cluster_roll(): running, and not ready. */

/* Web with two pods of web:1, which take Secret creds from their environment. `patch` is merged
 * in before the controller sees it. */
void story_install(FakeCluster *cluster, const char *manager, const char *patch);
void story_edit(FakeCluster *cluster, const char *manager, const char *patch);
/* A patch that sets the image's tag, and one that annotates the template with a JSON value. */
const char *story_image(const char *tag);
const char *story_annotation(const char *key, const char *value);
/* Doppler's operator: it syncs the Secret, and copies the version onto the Deployment. */
void story_sync_secret(FakeCluster *cluster, const char *version);
void story_restamp(FakeCluster *cluster);
void story_release(FakeCluster *cluster, int number, const char *status);
/* Waits out the grace period. */
void story_linger(FakeCluster *cluster);
