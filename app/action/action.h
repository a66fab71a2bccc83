/* The one path that every write takes, from a key or from a command:
 *
 *     read afresh → plan → the server's dry run → preview → confirm → read again → patch
 *     → hand fields back, where a tool applies them on the server
 *
 * An action is bound to the object that it began on, by uid. It keeps no Workload. */
#pragma once

#include "model/actions/preview.h"

typedef struct Session Session;

typedef enum {
    ACTION_PREPARING, /* The preview is the one before, or has no more than its title. */
    ACTION_READY,     /* The preview has passed the dry run, and may be confirmed. */
    ACTION_REFUSED,   /* The preview says why. Another revision, or force, may still be chosen. */
    ACTION_WRITING,
    /* The last states; action_message() tells of each. */
    ACTION_DONE,
    ACTION_FAILED,  /* Nothing was written. */
    ACTION_UNKNOWN, /* The write was sent, and reading back did not settle what came of it. */
} ActionState;

const char *action_state_name(ActionState state);

/* What came of the second patch, which hands fields back to a tool that applies on the server. */
typedef enum { HAND_BACK_NEEDLESS, HAND_BACK_DONE, HAND_BACK_FAILED } HandBackResult;

/* NULL for HAND_BACK_NEEDLESS. */
const char *hand_back_name(HandBackResult result);

typedef struct Action Action;

/* The state or the preview changed. It is never called from within an action_*() call, and may
 * free the action. */
typedef void (*ActionListener)(Action *action, void *data);

/* Never NULL: read-only mode, stale data and the like come as a refusal. Free the action before
 * the session. */
Action *action_begin(Session *session, const Workload *workload, const ActionRequest *request,
                     ActionListener listener, void *data);
/* Cancels. Keep an action while it is ACTION_WRITING, or its result is logged as unknown. */
void action_free(Action *action);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Action, action_free)

/* For a caller that can wait no longer. If the write has been accepted and only its second patch is
 * left, that is given up, and the action is ACTION_DONE. The listener is not called. */
void action_stop_handing_back(Action *action);

ActionState action_state(const Action *action);
HandBackResult action_hand_back(const Action *action);
/* Never NULL; valid until the listener is next called. */
const Preview *action_preview(const Action *action);
/* The result, in the last states. Before them NULL, unless a confirmation wrote nothing because
 * the object had changed: it then says so, and the preview is the new one. */
const char *action_message(const Action *action);
/* The failed request behind a refusal or a failure, scrubbed; or NULL. */
const GError *action_error(const Action *action);

/* Each of these prepares a new preview, and does nothing once the action is confirmed. */
void action_choose(Action *action, int revision);
void action_force(Action *action);
/* Shows or hides literal values in the diff. The caller forbids it in a kiosk. */
void action_reveal(Action *action, bool reveal);

/* False, and nothing happens, unless the action is ACTION_READY and, where the preview
 * `needs_name`, `typed` is that name. */
bool action_confirm(Action *action, const char *typed);
