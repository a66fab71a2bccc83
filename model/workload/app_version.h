/* Which build of the application a workload is set to run. */
#pragma once

#include "model/workload/workload.h"

/* The image of the main container, which is never a sidecar; or NULL. */
const char *workload_image(const Workload *workload);
/* The commit that a template names in an annotation, a label or its image's tag; or NULL. */
char *template_commit(const Template *template);
/* The commit that the template names, else the one that the workload object names, else the one
 * that its GitOps tool has synced; or NULL. */
char *workload_commit(const Workload *workload);
