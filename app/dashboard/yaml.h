/* Fetches one object, redacts it, and shows it as YAML. */
#pragma once

#include "app/session/session.h"
#include "tui/ui.h"

typedef struct DashboardYaml DashboardYaml;

/* Fetches `pod`, or the workload's own object if `pod` is NULL. */
DashboardYaml *dashboard_yaml_new(Ui *ui, Session *session, const Workload *workload,
                                  const char *pod);
void dashboard_yaml_free(DashboardYaml *yaml);
