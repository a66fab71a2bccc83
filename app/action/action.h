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
    ACTION_PREPARING, /* The preview is the previous one, or has only a title. */
    ACTION_READY,     /* The preview has passed the dry run, and may be confirmed. */
    ACTION_REFUSED,   /* The preview says why. Another revision, or force, may still be chosen. */
    ACTION_WRITING,
    /* The final states; action_message() describes each. */
    ACTION_DONE,
    ACTION_FAILED,  /* Nothing was written. */
    ACTION_UNKNOWN, /* The write was sent, and reading back did not show the result. */
} ActionState;

const char *action_state_name(ActionState state);

/* The result of the second patch, which returns field ownership to a tool that uses server-side
 * apply. */
typedef enum { HAND_BACK_NEEDLESS, HAND_BACK_DONE, HAND_BACK_FAILED } HandBackResult;

/* NULL for HAND_BACK_NEEDLESS. */
const char *hand_back_name(HandBackResult result);

typedef struct Action Action;

/* Called when the state or the preview has changed, but never from within an action_*() call. The
 * listener may free the action. */
typedef void (*ActionListener)(Action *action, void *data);

/* Never NULL: read-only mode, stale data and the like come as a refusal. Free the action before
 * the session. */
Action *action_begin(Session *session, const Workload *workload, const ActionRequest *request,
                     ActionListener listener, void *data);
/* Cancels the action. If the action is ACTION_WRITING, the result is logged as unknown. */
void action_free(Action *action);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Action, action_free)

/* Stops waiting for the second patch. If the write has been accepted and only that patch is left,
 * the action becomes ACTION_DONE. The listener is not called. */
void action_stop_handing_back(Action *action);

ActionState action_state(const Action *action);
HandBackResult action_hand_back(const Action *action);
/* Never NULL; valid until the listener is next called. */
const Preview *action_preview(const Action *action);
/* In a final state, describes the result. Otherwise NULL, unless the object changed after the
 * preview: the message then says that nothing was written, and there is a new preview. */
const char *action_message(const Action *action);
/* The failed request behind a refusal or a failure, scrubbed; or NULL. */
const GError *action_error(const Action *action);

/* Each of these prepares a new preview, and does nothing once the action is confirmed. */
void action_choose(Action *action, int revision);
void action_force(Action *action);
/* Shows or hides literal values in the diff. The caller must not reveal with --kiosk. */
void action_reveal(Action *action, bool reveal);

/* Starts the write. Returns false and does nothing unless the action is ACTION_READY and, if the
 * preview `needs_name`, `typed` is the workload's name. */
bool action_confirm(Action *action, const char *typed);
