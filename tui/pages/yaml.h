/* The YAML page: the selected workload or pod, as the owner reads and masks it on INTENT_YAML. */
#pragma once

#include "tui/context.h"

/* Both do nothing if the page has been closed since the request. */
void yaml_page_set_text(Ui *ui, const char *text);
void yaml_page_set_error(Ui *ui, const char *message);
