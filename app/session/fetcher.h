/* Fetches what the model needs and no watch supplies: the error message of a failed Helm release.
 */
#pragma once

#include "kubeclient/client.h"
#include "model/model.h"
#include "util/json_path.h"

typedef struct Fetcher Fetcher;

/* Called once for each release, even if its request failed. `answer` is redacted, and is the object
 * of an OBSERVED_HELM_ERROR. The callback must not free the fetcher. */
typedef void (*FetchedFunc)(const Object *release, json_object *answer, void *data);

Fetcher *fetcher_new(KubeClient *client, FetchedFunc fetched, void *data);
/* Cancels the requests that have no answer yet. */
void fetcher_free(Fetcher *fetcher);

/* Queues a request for the Secret of `release`, and takes over the caller's reference. */
void fetcher_add(Fetcher *fetcher, Object *release);
