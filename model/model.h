/* The model turns observations into workloads, timelines and findings. It is pure: the same
 * observations, reconciled at the same times, always give the same result.
 *
 * Call model_observe() for each observation of a batch, then model_reconcile(), then read.
 * Reconcile again at the time that model_wake() returns. */
#pragma once

#include "model/diagnosis/episodes.h"
#include "model/diagnosis/incident.h"
#include "model/journal/journal.h"
#include "model/store/fetch.h"
#include "model/types/observation.h"
#include "model/workload/evidence.h"

typedef struct Model Model;

/* What `options` points to must outlive the model. */
Model *model_new(const ModelOptions *options);
void model_free(Model *model);
/* Frees some workloads or objects, where freeing all would hold up a key. Returns false once none
 * is left. After the first call, only this and model_free() may be called. */
bool model_free_some(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

/* Register every source with OBSERVED_STATE before the first model_reconcile(). Returns false for a
 * change that says nothing new, such as a node's heartbeat, which needs no reconcile. */
bool model_observe(Model *model, const Observation *observation);

/* Gathers and evaluates the workloads that changed or are due. Handles at most `limit` (0 for all),
 * so that a burst of changes does not delay input. Returns true if none is left. */
bool model_reconcile(Model *model, Time now, guint limit);
/* When model_reconcile() has work to do even with no observation, or 0. */
Time model_wake(const Model *model);

/* Sets `part` to what the model needs of a source: all of it, unless ModelOptions has `means`.
 * Returns false while that depends on sources that have yet to answer. A reconcile can change the
 * part, and the model is then not synced until the source has started over with one that covers it.
 */
bool model_part(const Model *model, const Resource *resource, const char *scope, SourcePart *part);
/* Whether some source holds only a part. Only the named workloads are then judged. */
bool model_is_narrow(const Model *model);

/* The next urgent request, or with `any` another if there is none; or NULL. It is valid until the
 * next observation. Answer it even if the request fails. */
const Fetch *model_take_fetch(Model *model, bool any);
/* The same for a request for referents that is not urgent. */
const Fetch *model_take_referents(Model *model);
/* Marks the workload's pending requests for referents as urgent, and returns whether there is
 * any. */
bool model_hurry_causes(Model *model, const Workload *workload);
/* The same for FETCH_LOG_SAMPLE. */
const Fetch *model_take_sample(Model *model, bool any);
/* As log_samples_hurry() in faults/logs.h. */
bool model_hurry_samples(const Workload *workload, bool look);
/* Marks the requests for the logs that the workload's findings await as urgent. */
void model_hurry_logs(Model *model, const Workload *workload);
/* Whether a workload fails in a way that a callee can cause, while another is down. Its logs and
 * ConfigMaps then show whether it calls that one. */
bool model_suspects_calls(const Model *model);
/* Those workloads, in the table's order. The caller owns the array. */
GPtrArray *model_suspects(const Model *model);
/* Whether findings wait for Helm's records, which also keeps the model from being synced. */
bool model_awaits_answers(const Model *model);
void model_give_up_answers(Model *model);

/* From the next reconcile on, treats the workload's past warnings as aged. Passing false undoes
 * that. */
void model_acknowledge(Model *model, const char *uid, bool acknowledged);

/* Makes the next reconcile evaluate every workload as in a forecast, or with NULL as usual. From
 * then on, a narrow model asks for no further parts. */
void model_set_prospect(Model *model, const struct Prospect *prospect);

/* Whether every source has answered, and the timelines hold the past and the active findings. */
bool model_synced(const Model *model);
/* Whether some workload has yet to be reconciled. A new one has no row until then. */
bool model_is_behind(const Model *model);

/* `listener` first gets the `synced` entry, and can then read all earlier entries with
 * model_timeline(). After that it gets each new entry. It must not observe or reconcile. */
typedef void (*ModelListener)(const Entry *entry, gpointer data);
void model_listen(Model *model, ModelListener listener, gpointer data);

/* Rises whenever anything that can be read may have changed. */
guint64 model_version(const Model *model);

/* The workloads that have a row, in no order. The caller owns the array, whose items are valid
 * until the next observation. */
GPtrArray *model_workloads(const Model *model);
/* Also finds a Job for some minutes after its row has ended. */
Workload *model_workload(const Model *model, const char *uid);

/* Incident, the worst first, and Release, by name. The caller owns the arrays. See
 * model/diagnosis/.
 */
GPtrArray *model_incidents(const Model *model);
GPtrArray *model_releases(const Model *model);
/* Both return NULL if nothing has this id, which may be NULL. */
const Incident *model_incident(const Model *model, const char *id);
const Release *model_release(const Model *model, const char *id);

/* The past and present faults. */
const Episodes *model_episodes(const Model *model);
/* Gives a new model the episodes of the one before it, which may then only be freed. */
void model_inherit_episodes(Model *model, Model *previous);

/* A Secret or ConfigMap (a ConfigObject), or a Node with a NULL namespace; NULL if it is not known.
 * queries/readers.h lists the workloads that use it. */
const Object *model_object(const Model *model, const Resource *resource, const char *namespace,
                           const char *name);

/* Whether a workload reads the Secret or ConfigMap of this name, which need not exist. */
bool model_is_read(const Model *model, const Resource *resource, const char *namespace,
                   const char *name);

/* The entries of `workloads` (NULL for all) with the gaps and `synced`, oldest first. The caller
 * owns the array, whose items are valid until the next observation or reconcile. */
GPtrArray *model_timeline(const Model *model, const GPtrArray *workloads);

/* For queries/change_list.h. */
const Journal *model_journal(const Model *model);

const GPtrArray *model_sources(const Model *model); /* Source */
const GPtrArray *model_gaps(const Model *model);    /* Entry, oldest first. */
/* For an all-clear about `workloads` (may be NULL) that were picked from all that is in view. For
 * one that was named, ask workload_doubt(). */
Doubt model_doubt(const Model *model, const AllClear *all_clear, const GPtrArray *workloads);
/* Since when some source has been lost; 0 if none is. */
Time model_stale_since(const Model *model);
