/* Fetches one object, and shows it as YAML once it has been through the cleaning stage. */
#pragma once

#include "app/session/session.h"
#include "tui/ui.h"

typedef struct DashboardYaml DashboardYaml;

/* Of `pod`, or if that is NULL of the workload's controller. */
DashboardYaml *dashboard_yaml_new(Ui *ui, Session *session, const Workload *workload,
                                  const char *pod);
void dashboard_yaml_free(DashboardYaml *yaml);
