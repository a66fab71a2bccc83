/* The log streams behind the Logs tab. Their lines go to the screen, and nowhere else. */
#pragma once

#include "kubeclient/client.h"
#include "tui/ui.h"

typedef struct DashboardLogs DashboardLogs;

DashboardLogs *dashboard_logs_new(Ui *ui, KubeClient *client, const char *namespace);
void dashboard_logs_free(DashboardLogs *logs);

/* Opens a stream for each LogTarget that has none, or whose container has started since its stream
 * ended; and closes all others. */
void dashboard_logs_want(DashboardLogs *logs, const GPtrArray *targets);
