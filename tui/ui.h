/* The dashboard's screen. It draws a model, and turns keys into intents that its owner carries
 * out. The screen runs on GLib's default main context. */
#pragma once

#include "model/model.h"
#include "model/plans/plan.h"
#include "model/queries/usage.h"
#include "tui/term/keys.h"
#include "tui/term/theme.h"
#include "tui/term/user_command.h"
#include "tui/widgets/log_buffer.h"

typedef struct {
    Time first;
    Time last;
    int speed; /* 0 unless this is a replay. */
    bool playing;
    Time seeking_to; /* Where a seek that is under way will end, or 0. */
} Replay;

/* One of several contexts that share the table. */
typedef struct {
    const Model *model;
    const char *name;              /* Fit to show. */
    const char *const *namespaces; /* NULL for all. */
} UiCluster;

/* The owner's state. All pointers are borrowed, so the screen asks for a new snapshot before
 * each frame and key. */
typedef struct {
    const Model *model;
    Time now;
    const char *context;           /* Not yet cleaned for display. */
    const char *const *contexts;   /* Not yet cleaned for display. */
    const char *const *namespaces; /* NULL for all. */
    bool read_only;
    bool protected;
    bool recording;
    const Mask *mask; /* NULL if nothing may be revealed. */
    Replay replay;

    const Plan *plan;       /* If set, the confirmation dialog shows. */
    const Preview *preview; /* That plan's. */

    /* With several contexts, all of the above describes the one that INTENT_CLUSTER chose. */
    const UiCluster *clusters;
    int cluster_count; /* 0 with one context. */
    int cluster;
} UiSnapshot;

typedef struct {
    char *pod;
    char *container;
    bool previous;
    int restarts;
    PodState state;
} LogTarget;

typedef enum {
    INTENT_QUIT,
    INTENT_NAMESPACES,  /* text: "a,b", or NULL for all. */
    INTENT_CONTEXT,     /* text */
    INTENT_CLUSTER,     /* number: the index of the selected row's cluster. */
    INTENT_SINCE,       /* text: a duration. Answer with ui_show_since(). */
    INTENT_YAML,        /* workload; text: a pod, or NULL. Answer with ui_show_text(). */
    INTENT_LOGS,        /* workload, logs: the streams that should be open now; NULL for none. */
    INTENT_RUN,         /* workload, command, words. It has been confirmed, if it needs to be. */
    INTENT_BROWSE,      /* text: a link. */
    INTENT_ACKNOWLEDGE, /* workload; number: 1 to acknowledge its past warnings, 0 to take that
                           back. */

    INTENT_ACT,    /* request; and workloads, or else group with release if it is one. */
    INTENT_CHOOSE, /* number: a revision. */
    INTENT_FORCE,
    INTENT_REVEAL,  /* number: 1 for on, 0 for off. */
    INTENT_CONFIRM, /* text: the name that was typed, or NULL. */
    INTENT_CANCEL,  /* Closes the preview, stops several writes, or leaves Helm to run unseen. */

    INTENT_PLAY,  /* number: 1 for on, 0 for off. */
    INTENT_SPEED, /* number */
    INTENT_SEEK,  /* number: a time. */
    INTENT_NEXT_FINDING,
} IntentType;

typedef struct {
    IntentType type;
    const char *text;
    gint64 number;
    const Workload *workload;
    const GPtrArray *workloads;
    const ObjectRef *group;
    const Release *release;
    ActionRequest request;
    const GPtrArray *logs; /* LogTarget */
    const UserCommand *command;
    char **words;
} Intent;

typedef struct {
    void (*describe)(UiSnapshot *snapshot, void *data);
    /* May call any function here but ui_free(). */
    void (*carry_out)(const Intent *intent, void *data);
    bool (*selects)(const Workload *workload, void *data);
    bool (*allows)(const Workload *workload, ActionType type, void *data);
    void *data;
    /* Called before each frame with the selected workload. May be NULL. */
    void (*shows)(const Workload *workload, void *data);
    /* Called for each frame that shows the workload's pods. May be NULL, or return NULL. */
    const Usage *(*usage)(const Workload *workload, void *data);
    /* Called for each frame that shows the workload's Events, while those are live. May be NULL. */
    void (*shows_events)(const Workload *workload, void *data);
} UiHandler;

/* Everything that these members point to must outlive the screen. */
typedef struct {
    const Theme *theme;
    const Keymap *keymap;
    const char *selector; /* Shown in the header. May be NULL. */
    bool utc;
    bool kiosk;
    bool captions;             /* Says what to look at, for the demo. */
    const GPtrArray *commands; /* UserCommand; may be NULL. */
} UiOptions;

typedef struct Ui Ui;

Ui *ui_new(const UiOptions *options, const UiHandler *handler, GError **error);
void ui_free(Ui *ui);

/* Requests a frame. Calls that come close together share one frame. */
void ui_changed(Ui *ui);
/* Requests a frame by the monotonic `time`. An earlier frame meets the request. */
void ui_draw_by(Ui *ui, gint64 time);
/* Call when the model has been replaced. */
void ui_reset(Ui *ui);
/* Call when the preview has changed. No key confirms the new preview until it has been drawn. */
void ui_preview_changed(Ui *ui);

/* Shows a notice above the footer, until the next key or for a few seconds. */
void ui_say(Ui *ui, Severity severity, const char *format, ...) G_GNUC_PRINTF(3, 4);
void ui_ring(Ui *ui);
/* Sends `text` to the clipboard, and shows it in a notice. */
void ui_copy(Ui *ui, const char *text);

void ui_select(Ui *ui, const char *uid, bool open);
/* Opens the page of a release, which `release_id` names, or of a Secret, ConfigMap or node. */
void ui_show_group(Ui *ui, const ObjectRef *cause, const char *release_id);
/* Selects the first of the workloads that were written to, and reports on them until their rollouts
 * have ended. Takes ownership of `uids`. */
void ui_follow(Ui *ui, GStrv uids, const char *message);
/* Shows only the workloads that changed in the last `seconds`, or all of them if that is 0. */
void ui_show_since(Ui *ui, gint64 seconds);
/* Both answer INTENT_YAML, and do nothing if the page has been closed since. */
void ui_show_text(Ui *ui, const char *text);
void ui_show_error(Ui *ui, const char *message);
/* Returns the buffer that the streams of INTENT_LOGS should write to. */
LogBuffer *ui_log_buffer(const Ui *ui);
/* Like ui_changed(), but a busy log is drawn only as often as anyone can read it. */
void ui_log_grew(Ui *ui);

void ui_lend_terminal(Ui *ui);
void ui_reclaim_terminal(Ui *ui);

/* Takes a read-only screen back to the worst trouble, once no key has been pressed for a minute.
 * `now` is the monotonic time. */
void wall_return(Ui *ui, gint64 now);
