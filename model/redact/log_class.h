/* Tells from one line of a log how much that line can say about a crash. */
#pragma once

/* From LINE_HINT on, a later class explains a crash better. */
typedef enum {
    LINE_BLANK,
    LINE_NOISE, /* A stack frame, or what a program prints whenever it stops. */
    LINE_INDENTED,
    LINE_INFO,
    LINE_PLAIN,
    LINE_HEADING, /* Announces that the next lines give the cause. */
    LINE_HINT,
    LINE_ERROR,
    LINE_FATAL, /* Also a panic or an exception. */
    LINE_ROOT,  /* The cause of another error. */
} LineClass;

LineClass log_class_of(const char *line);

/* The part of `line` after a leading date and time. */
const char *log_skip_time(const char *line);
