/* The list of members in the dialog of an action on several workloads. */
#pragma once

#include "tui/context.h"

/* Draws a line for each member. While they are being written, the list follows their progress. */
void member_list_draw(Ui *ui, Box box);
/* Returns the member under the cursor, or NULL if the dialog shows a summary or one workload. */
const BatchMember *member_list_picked(const Ui *ui);
/* Returns the index of the first member that has no result yet, or that went wrong. */
int member_list_turn(const BatchPreview *several);
