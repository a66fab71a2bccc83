/* The state that the views of the screen share, and the helpers that all of them may call. The
 * state holds uids and names, never pointers into the model, which may be replaced at any time. */
#pragma once

#include "model/queries/merged_timeline.h"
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
    TAB_EVENTS,
    TAB_COUNT,
} TabId;

typedef struct Page Page;     /* See tui/pages/page.h. */
typedef struct Prompt Prompt; /* See tui/views/footer.h. */

/* Limits how often work runs whose cost grows with the cluster, so that keys stay responsive. */
typedef struct {
    guint64 version;   /* The model's version when the work last ran. */
    Time time;         /* The snapshot's time when the work last ran. */
    gint64 not_before; /* Monotonic time. */
    bool forced;       /* The work must run at the next chance. */
} Throttle;

typedef struct {
    GSource *source;    /* Becomes ready when the next frame is due. */
    GSource *clock;     /* Becomes ready at each full second, so that the clock and ages advance. */
    Time drawn_at;      /* The snapshot's time in the last whole frame. */
    gint64 still_until; /* Monotonic time. Until then a frame draws only the top bar. */
    gint64 not_before;  /* Monotonic time. Only a key causes an earlier frame. */
    bool defer_work;    /* This frame answers a key or is slow already, so throttled work waits. */
    bool borders;       /* The parts of the main screen have borders. */
    bool too_small;     /* The window shows only a message about its size. */
} FrameState;

typedef struct {
    Rows *rows;
    Throttle throttle;
    int synced; /* How many clusters were synced when the rows were last updated. */
    Arrangement arrangement;
    Scroll scroll;
    bool full;                 /* The table has the whole screen. */
    GPtrArray *incidents;      /* The ids of the incidents that show, the worst first. */
    GArray *incident_clusters; /* The index of the cluster of each. */
    int incident_total;        /* Includes those that the filter hides. */
    Severity worst;            /* Of all incidents and rows. */
    Scroll incident_scroll;
    int width; /* In the last frame. */
} TableView;

typedef struct {
    /* NULL if no workload is selected. On an incident, the workload that the tabs show. */
    char *uid;
    char *incident; /* The id of the incident under the cursor, or NULL. */
    int position;   /* The index of the selected row. Incidents count back from -1. */
    bool pinned;    /* False until the user picks a row; until then the worst is selected. */
} Selection;

/* Where the selected incident's release would go back to. A large one takes long to judge. */
typedef struct {
    char *incident; /* The id that `target` is for, or NULL. */
    int cluster;
    char *target; /* "v41"; NULL if there is none. */
    Throttle throttle;
} RollbackHint;

/* The tabs under the table. */
typedef struct {
    bool open; /* The detail fills the screen and gets the keys that move. */
    TabId tab;
    TabId home; /* The tab that opens for the selected workload, and that Esc returns to. */
} DetailView;

/* The user's position within the selected workload. Selecting another workload resets it. */
typedef struct {
    Scroll scroll;       /* Scrolls the current tab. */
    Time time;           /* The position on the timeline, or 0 for now. */
    guint64 entry_order; /* Chooses among the entries of that second. */
    char *pod;           /* The picked pod, or NULL. */
    int config;          /* The index of the picked Secret or ConfigMap. */
    int annotation;      /* The index of the picked annotation. */
    int revision;        /* The picked revision, or 0 for the newest. */
    int marked_revision; /* The revision that the diff starts from, or 0. */
    Scroll list_scroll;  /* Scrolls the list of revisions. */
    bool reveal;         /* The diff shows masked values. */
} DetailCursor;

typedef struct {
    gint64 zoom;      /* Seconds per chart column as the user set them, or 0 for automatic. */
    gint64 step;      /* Seconds per chart column in the last frame. */
    bool show_merged; /* The tab shows all workloads together. */
    MergedTimeline *merged;
    Throttle throttle;
} TimelineView;

typedef struct {
    bool open;
    bool all;      /* Shows all pods of a revision. */
    bool previous; /* Shows the log from before the last restart. */
    bool wrap;
    bool raw;        /* Lines show as they were written. */
    bool patterns;   /* The list of patterns shows instead of the lines. */
    LogLevel least;  /* Lines below this level are hidden, */
    char *filter;    /* and so are those without this text, or with it after a "!". Or NULL. */
    char *container; /* NULL until a pod has a container. */
    char *search;
    gint64 match;  /* The number of the line that the search found, or -1. */
    gint64 bottom; /* The number of the last visible line, or -1 to follow new lines. */
    char *wanted;  /* The last requested targets as text, to detect a change. */
    LogBuffer *buffer;
} LogView;

typedef struct {
    const Page *shown; /* NULL if no page is open. */
    bool closes_with_workload;
    char *title;
    Scroll scroll;
    int width;      /* The width in the last frame. */
    gpointer state; /* Private to the page's file. May be NULL. */
    GDestroyNotify free_state;
} PageView;

typedef struct {
    const Prompt *shown; /* NULL if no prompt is open. */
    GString *text;
    char *before_completion; /* The text before the first Tab, or NULL. */
} PromptView;

typedef struct {
    gint64 drawn_at; /* When a preview that may be confirmed was first drawn, or 0. */
    gint64 confirmed_at;
    int revision; /* The revision under the cursor, or 0 for the preview's own. */
    int member;   /* Of several, the one under the cursor, from 1; 0 shows the summary. */
    int command;  /* The index of the command that DO_COPY copies. */
    int height;
    bool reveal;
    Scroll scroll;
    Scroll list_scroll;
} Dialog;

typedef struct {
    char *text;
    Severity severity;
    gint64 until; /* Monotonic time. */
} Notice;

/* The workloads that were last written to, whose rollouts the footer reports on. */
typedef struct {
    GStrv uids; /* NULL if there are none. */
    char *message;
    Time busy_at; /* When the rollout was last seen in progress. */
    int cluster;
} Following;

/* The state that lets an unattended screen return to the worst trouble. */
typedef struct {
    gint64 pressed_at; /* The monotonic time of the last key; 0 once the screen has returned. */
    gint64 since;      /* The arrangement's `since` before the first key. */
} Wall;

/* The command that was last begun, as it was filled in at its key. */
typedef struct {
    const UserCommand *command;
    char **words;
    char *uid; /* These two are the workload's. */
    char *name;
    int cluster;
} PendingCommand;

struct Ui {
    UiOptions options;
    UiHandler handler;
    UiSnapshot snapshot;
    GTimeZone *zone;
    Terminal *terminal;
    Canvas *canvas;
    char *previous_namespaces; /* What DO_ALL_NAMESPACES returns to, or NULL. */

    FrameState frame;
    TableView table;
    Selection selection;
    GHashTable *marks; /* The uids of the marked rows; NULL if there is none. */
    int marks_cluster; /* All marked rows are in this cluster. */
    DetailView detail;
    DetailCursor cursor;
    TimelineView timeline;
    LogView logs;
    PageView page;
    PromptView prompt;
    Dialog dialog;
    PendingCommand pending;
    Notice notice;
    RollbackHint rollback_hint;
    Following following;
    Wall wall;
};

/* Returns whether throttled work should run now. If the work must wait, schedules a frame for it.
 * With `each_second`, the work depends on the time as well as on the model. */
bool ui_is_due(Ui *ui, const Throttle *throttle, bool each_second);
/* Records that throttled work has just run, starting at the monotonic time `began`. */
void ui_mark_done(Ui *ui, Throttle *throttle, gint64 began);

void ui_refresh_snapshot(Ui *ui);
/* Passes `intent` to the screen's owner, and refreshes the snapshot. The model may be replaced. */
void ui_intend(Ui *ui, const Intent *intent);

/* Returns whether masked values can be shown. If they cannot, a notice says why. */
bool ui_may_reveal(Ui *ui);
bool ui_is_replay(const Ui *ui);
bool ui_spans_namespaces(const Ui *ui);
/* The clusters that share the table. There is at least one. */
int ui_cluster_count(const Ui *ui);
const Model *ui_model(const Ui *ui, int cluster);

typedef struct {
    char text[32];
} ClockText;

/* Returns "14:02:31" within a day of now, "Tue 14:02" within a week, and "Dec 22" before that. */
ClockText ui_clock(const Ui *ui, Time time);
ClockText ui_format_time(const Ui *ui, Time time, const char *format);
/* Returns an age such as "6m", or "?" if the time is not known. */
TextSpan ui_age(const Ui *ui, Time time);

/* Returns whether the tab is offered for this workload. */
bool ui_has_tab(const Ui *ui, const Workload *workload, TabId id);
void ui_show_tab(Ui *ui, TabId id);
void ui_close_page(Ui *ui);
/* Returns the index of the last entry that is not after the cursor, or -1. */
int cursor_entry_index(const DetailCursor *cursor, const GPtrArray *entries);

/* Returns what a key that starts a write would do to this workload, which may be NULL. */
ActionType write_for_key(const Workload *workload, KeyAction action);

/* Draws a hint such as "u roll back", unless the line has no room for it. */
void ui_hint_key(LineWriter *writer, const char *key, const char *label, bool usable);
/* Draws the hint for the key of `action`. A NULL `label` stands for the binding's own. */
void ui_hint(const Ui *ui, LineWriter *writer, KeyAction action, const char *label);
/* Draws the hints for copying the marked one of `commands`, and for marking the next. */
void ui_hint_commands(const Ui *ui, LineWriter *writer, const GPtrArray *commands);
