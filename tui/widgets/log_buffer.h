/* The newest lines of some containers' logs, cleaned and merged by time. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { LOGBOOK_MAX_LINES = 10000, LOGBOOK_MAX_BYTES = 8 * 1024 * 1024 };

typedef struct {
    gint64 time; /* Unix microseconds. */
    char *pod;   /* Shared. */
    bool remark; /* Ours, not the application's. */
    char text[];
} LogLine;

typedef struct {
    GPtrArray *lines; /* LogLine, oldest first. */
    gint64 dropped;   /* So lines[i] is line number dropped + i, for as long as it is kept. */
    gsize bytes;
    int streams; /* How many are open; kept by whoever writes. */
} Logbook;

Logbook *logbook_new(void);
void logbook_free(Logbook *book);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Logbook, logbook_free)
void logbook_clear(Logbook *book);

/* `raw` ends in a NUL, may hold any bytes, and may start with an RFC 3339 time and a space. */
void logbook_add(Logbook *book, const char *pod, const char *raw, gsize length);
void logbook_remark(Logbook *book, const char *pod, const char *text);

/* The index of the nearest line before or after `from` that holds `needle` in any case; or -1. */
int logbook_find(const Logbook *book, const char *needle, int from, int direction);
