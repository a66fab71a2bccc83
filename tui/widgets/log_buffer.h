/* The newest lines of some containers' logs, cleaned and merged by time. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { LOG_BUFFER_MAX_LINES = 10000, LOG_BUFFER_MAX_BYTES = 8 * 1024 * 1024 };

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
} LogBuffer;

LogBuffer *log_buffer_new(void);
void log_buffer_free(LogBuffer *book);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogBuffer, log_buffer_free)
void log_buffer_clear(LogBuffer *book);

/* `raw` ends in a NUL, may hold any bytes, and may start with an RFC 3339 time and a space. */
void log_buffer_add(LogBuffer *book, const char *pod, const char *raw, gsize length);
void log_buffer_remark(LogBuffer *book, const char *pod, const char *text);

/* The index of the nearest line before or after `from` that holds `needle` in any case; or -1. */
int log_buffer_find(const LogBuffer *book, const char *needle, int from, int direction);
