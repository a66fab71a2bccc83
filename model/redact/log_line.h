/* What the Logs tab and `wait --logs` share: whose log tells most, and a line made fit to show. */
#pragma once

#include "model/objects/pod.h"
#include "model/types/pod_template.h"

/* The container in trouble, or else the main one; NULL before the pod has any.
 * `template` is the pod's own. */
char *log_line_container(const Pod *pod, const Template *template);

/* As text_clean(), but colours and a final carriage return just go. `raw` ends in a NUL. */
char *log_line_clean(const char *raw, gsize length);
