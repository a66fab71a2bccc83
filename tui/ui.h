/* The screen: it draws a model, and turns keys into intents that its owner carries out. It runs on
 * the default main context. */
#pragma once

#include "model/actions/preview.h"
#include "model/model.h"
#include "tui/term/keys.h"
#include "tui/term/theme.h"
#include "tui/widgets/log_buffer.h"

typedef enum {
    PREVIEW_PREPARING,
    PREVIEW_READY,
    PREVIEW_REFUSED,
    PREVIEW_WRITING,
    PREVIEW_FAILED,     /* Nothing was written. */
    PREVIEW_UNKNOWN,    /* Something may have been. */
    PREVIEW_INCOMPLETE, /* It was written, but its fields were not handed back. */
} PreviewStage;

typedef struct {
    Time first;
    Time last;
    int speed; /* 0 if this is no replay. */
    bool playing;
} Replay;

/* How things stand. All of it is borrowed, and asked for again before each frame and key. */
typedef struct {
    const Model *model;
    Time now;
    const char *context;           /* Raw. */
    const char *const *contexts;   /* Raw. */
    const char *const *namespaces; /* NULL for all. */
    bool read_only;
    bool recording;
    const Mask *mask; /* NULL if nothing may be revealed. */
    Replay replay;

    const Preview *preview; /* While it is not NULL, its dialog shows. */
    PreviewStage stage;
    const char *message; /* About the preview, or NULL. */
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
    INTENT_NAMESPACES, /* text: "a,b", or NULL for all. */
    INTENT_CONTEXT,    /* text */
    INTENT_SINCE,      /* text: a span, for ui_show_since(). */
    INTENT_YAML,       /* workload; text: one of its pods, or NULL. For ui_show_text(). */
    INTENT_LOGS,       /* workload, logs: the streams that should be open now; NULL for none. */

    INTENT_ACT,    /* workload, request */
    INTENT_CHOOSE, /* number: a revision. */
    INTENT_FORCE,
    INTENT_REVEAL,  /* number: whether to. */
    INTENT_CONFIRM, /* text: the name that was typed, or NULL. */
    INTENT_CANCEL,

    INTENT_PLAY,  /* number: whether to. */
    INTENT_SPEED, /* number */
    INTENT_SEEK,  /* number: a time. */
    INTENT_NEXT_FINDING,
} IntentType;

typedef struct {
    IntentType type;
    const char *text;
    gint64 number;
    const Workload *workload;
    ActionRequest request;
    const GPtrArray *logs; /* LogTarget */
} Intent;

typedef struct {
    void (*describe)(UiSnapshot *snapshot, void *data);
    /* May call any function here but ui_free(). */
    void (*carry_out)(const Intent *intent, void *data);
    bool (*selects)(const Workload *workload, void *data);
    bool (*allows)(const Workload *workload, ActionType type, void *data);
    void *data;
} UiHandler;

/* What these point to must outlive the screen. */
typedef struct {
    const Theme *theme;
    const Keymap *keymap;
    const char *selector; /* For the header; or NULL. */
    bool utc;
    bool kiosk;
} UiOptions;

typedef struct Ui Ui;

Ui *ui_new(const UiOptions *options, const UiHandler *handler, GError **error);
void ui_free(Ui *ui);

/* Something may have changed. Calls that come close together share one frame. */
void ui_changed(Ui *ui);
/* The model was replaced. */
void ui_reset(Ui *ui);
/* The preview changed: nothing confirms it until it has been drawn. */
void ui_preview_changed(Ui *ui);

/* A line above the footer, until the next key or for a few seconds. */
void ui_say(Ui *ui, Severity severity, const char *format, ...) G_GNUC_PRINTF(3, 4);
void ui_ring(Ui *ui);

void ui_select(Ui *ui, const char *uid, bool open);
/* Selects the workload that was written to, and reports on it until its rollout has ended. */
void ui_follow(Ui *ui, const char *uid, const char *message);
/* Only the workloads that changed within so many seconds; 0 for all. */
void ui_show_since(Ui *ui, gint64 seconds);
/* Either answers INTENT_YAML; ignored if the page has been closed since. */
void ui_show_text(Ui *ui, const char *text);
void ui_show_error(Ui *ui, const char *message);
/* Where the streams of INTENT_LOGS go. */
LogBuffer *ui_log_buffer(const Ui *ui);

void ui_lend_terminal(Ui *ui);
void ui_reclaim_terminal(Ui *ui);
