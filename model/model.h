/* The model: observations go in; workloads, timelines and findings come out. It is pure, so the
 * same observations, settled at the same times, always give the same result.
 *
 *     model_observe() for each of a batch;  model_reconcile();  read;  and settle again at
 * model_wake()
 */
#pragma once

#include "model/types/observation.h"
#include "model/workload/workload.h"

typedef struct Model Model;

/* What `options` points to must outlive the model. */
Model *model_new(const ModelOptions *options);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

/* Make every source known, with OBSERVED_STATE, before the first model_reconcile(). */
void model_observe(Model *model, const Observation *observation);

/* Looks at the workloads that changed or are due, at most `limit` of them (0 for all), so that a
 * storm need not hold up the keys. True if none is left. */
bool model_reconcile(Model *model, Time now, guint limit);
/* When model_reconcile() has work to do even with no observation, or 0. */
Time model_wake(const Model *model);

/* A failed Helm release whose Secret the caller should now GET, and answer with
 * OBSERVED_HELM_ERROR whatever comes of it; or NULL. Ask after each settling, until NULL. The
 * caller gives it to object_unref(). */
Object *model_take_fetch_request(Model *model);

/* Every source has answered, and the past and the standing findings are on the timelines. */
bool model_synced(const Model *model);

/* `listener` gets the `synced` entry, from within which model_timeline() gives all that went
 * before it; and from then on each new entry. It must not observe or settle. */
typedef void (*ModelListener)(const Entry *entry, gpointer data);
void model_listen(Model *model, ModelListener listener, gpointer data);

/* Rises whenever anything that can be read may have changed. */
guint64 model_version(const Model *model);

/* The workloads that have a row, in no order. The array is the caller's, and is valid until the
 * next observation. */
GPtrArray *model_workloads(const Model *model);
Workload *model_workload(const Model *model, const char *uid);

/* The entries of `workloads` (NULL for all) with the gaps and `synced`, oldest first. The array is
 * the caller's, and is valid until the next observation or settling. */
GPtrArray *model_timeline(const Model *model, const GPtrArray *workloads);

const GPtrArray *model_sources(const Model *model); /* Source */
const GPtrArray *model_gaps(const Model *model);    /* Entry, oldest first. */
/* Since when some source has been stale or unwatched; 0 if none is. */
Time model_stale_since(const Model *model);
