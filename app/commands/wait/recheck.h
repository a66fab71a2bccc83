/* Asks the server afresh whether a workload is as its watch last showed it. A watch that has gone
 * silent looks, for some seconds, like a workload that is steady. */
#pragma once

#include "app/session/session.h"

typedef struct Recheck Recheck;

/* Called once. `doubt` is NULL if the server agrees, or else one clean line. It may free the
 * recheck. */
typedef void (*RecheckFunc)(const char *doubt, void *data);

Recheck *recheck_new(const Session *session, const Workload *workload, RecheckFunc done,
                     void *data);
/* Cancels it, if it is not done. */
void recheck_free(Recheck *recheck);
