/* Small things that several views draw alike. */
#pragma once

#include "model/views/diff.h"
#include "model/workload/workload.h"
#include "tui/widgets/line_writer.h"

Style part_severity_style(Severity severity);
Style part_state_style(WorkloadState state);
/* The severity's glyph, and a space. */
void part_severity_sign(LineWriter *writer, Severity severity);
/* "▲ rolled twice" */
void part_finding_title(LineWriter *writer, const Finding *finding);

void part_actor_cell(LineWriter *writer, int width, const char *actor, Certainty certainty);
/* Right-aligned; "?" for a negative number. */
void part_count_cell(LineWriter *writer, Style style, int width, int count);

/* A rule with a title. */
void part_title(LineWriter *writer, Style style, const char *title);

/* An array of DiffLine. */
void part_diff(LineWriter *writer, const GPtrArray *diff);

/* Goes on in the current line, within `lines`. Commands, between backquotes, stand out. False if it
 * had to be cut. */
bool part_prose(LineWriter *writer, Style style, const char *text, int lines);

/* On lines of its own, in a form that can be selected and pasted whole. */
void part_command(LineWriter *writer, const char *command, bool marked);

/* Like part_prose(), but each command is a part_command(). Counts them in `commands`, and marks the
 * one whose number is `marked`. Returns the line on which that starts, or -1. */
int part_advice(LineWriter *writer, const char *text, int *commands, int marked);

/* Adds the commands in `text` to an array of strings. */
void part_find_commands(const char *text, GPtrArray *commands);

/* One revision in a list, in the same columns as the heading that NULL gives. */
typedef struct {
    int number;
    int release;
    const char *age;
    Author author;
    RevisionResult result;
    const char *note; /* "current", "suggested"; or NULL. */
    const char *summary;
} RevisionLine;

void part_revision(LineWriter *writer, const RevisionLine *line, bool with_helm);
