/* What the parts of the screen share. It holds uids and names, never pointers into the model. */
#pragma once

#include "model/views/merged_timeline.h"
#include "tui/term/terminal.h"
#include "tui/ui.h"
#include "tui/widgets/line_writer.h"
#include "tui/widgets/rows.h"

typedef enum {
    TAB_TIMELINE,
    TAB_PODS,
    TAB_REVISIONS,
    TAB_ANNOTATIONS,
    TAB_SECRETS,
    TAB_CANARY,
    TAB_LOGS,
    TAB_COUNT,
} TabId;

/* A page covers all but the header and the footer. */
typedef enum { PAGE_NONE, PAGE_HELP, PAGE_FINDINGS, PAGE_SOURCES, PAGE_YAML } PageId;

typedef enum { PROMPT_NONE, PROMPT_FILTER, PROMPT_COMMAND, PROMPT_SEARCH, PROMPT_NAME } PromptId;

/* Spaces out work whose cost grows with the cluster, so that it never crowds out the keys. */
typedef struct {
    guint64 version; /* Of the model, when it was last done. */
    Time time;
    gint64 not_before; /* Monotonic. */
    bool forced;
} Throttle;

/* Where the user is within the selected workload. It starts afresh with each selection. */
typedef struct {
    Scroll scroll;
    Time cursor;          /* On the timeline; 0 for now. */
    guint64 cursor_order; /* Which entry of that second. */
    char *pod;            /* Or NULL. */
    int revision;         /* 0 for the newest. */
    int base;             /* The marked revision, or 0. */
    Scroll list;
    bool reveal;
} DetailCursor;

typedef struct {
    bool open;
    bool all;
    bool previous;
    bool wrap;
    char *container; /* NULL until a pod has one. */
    char *search;
    gint64 match;  /* The number of the line that was found, or -1. */
    gint64 bottom; /* The number of the last line that shows; -1 to follow. */
    char *wanted;  /* The targets that were last asked for, spelled out. */
    LogBuffer *book;
} LogView;

typedef struct {
    gint64 drawn_at; /* When a preview that may be confirmed first showed; 0 if it has not. */
    gint64 confirmed_at;
    int revision; /* The choice under the cursor, or 0 for the preview's. */
    int command;  /* The marked one. */
    int height;
    bool reveal;
    Scroll scroll;
    Scroll list;
} Dialog;

typedef struct {
    char *text;
    Severity severity;
    gint64 until; /* Monotonic. */
} Notice;

typedef struct {
    char *uid;
    char *message;
    Time busy; /* When it was last seen to be under way. */
} Following;

struct Ui {
    UiOptions options;
    UiHandler handler;
    UiSnapshot snapshot;
    GTimeZone *zone;
    Terminal *terminal;
    Canvas *canvas;
    GSource *next_frame;
    gint64 rest_until; /* Monotonic: no frame before it, but for a key. */
    bool hurried;      /* This frame answers a key or has taken long, so all that can wait does. */
    bool cramped;      /* The window is too small for anything to show. */

    Rows *rows;
    Throttle rows_throttle;
    Arrangement arrangement;
    char *home; /* The namespaces to go back to from all of them. */
    Scroll table;
    char *selected;
    int position;
    bool pinned; /* Until the user picks a row, the cursor stays on the top one. */
    bool open;   /* The detail has the screen and the keys. */

    TabId tab;
    DetailCursor place;
    gint64 zoom; /* Seconds in a column of the chart; 0 to let it choose. */
    gint64 step; /* What the last frame had. */
    bool merged;
    MergedTimeline *merged_timeline;
    Throttle merged_throttle;
    LogView logs;

    PageId page;
    Scroll page_scroll;
    int page_command; /* The marked one, among those of the findings. */
    int page_width;
    char *page_title;
    char **page_lines;
    char *page_error;

    PromptId prompt;
    GString *typed;
    char *stem; /* What was typed before Tab began to complete it. */
    Dialog dialog;
    Notice notice;
    Following following;
};

/* Also brings the situation up to date. It may replace the model. */
void ui_intend(Ui *ui, const Intent *intent);

/* Whether the work should be done now. If it must wait, a frame is set for then. */
bool ui_is_due(Ui *ui, const Throttle *throttle, bool each_second);
void ui_did(Ui *ui, Throttle *throttle, gint64 began);

/* Tells what was copied. */
void ui_copy(Ui *ui, const char *text);

typedef struct {
    char text[32];
} ClockText;

/* "14:02:31" within a day of now, "Tue 14:02" within a week, "Dec 22" before that. */
ClockText ui_clock(const Ui *ui, Time time);
ClockText ui_format_time(const Ui *ui, Time time, const char *format);
/* "6m"; "?" for a time that is not known. */
TextSpan ui_age(const Ui *ui, Time time);

/* If not, it tells the user why. */
bool ui_may_reveal(Ui *ui);
bool ui_is_replay(const Ui *ui);
bool ui_spans_namespaces(const Ui *ui);
