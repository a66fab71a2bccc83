/* Standard output, for the commands that print. */
#pragma once

#include "app/common/error.h"
#include "app/common/settings.h"
#include "model/types/finding.h"
#include "util/json_path.h"

#define OUTPUT_TIME "%Y-%m-%d %H:%M:%S"

/* NULL text and a negative count are null. */
void output_add_text(json_object *object, const char *key, const char *text);
void output_add_count(json_object *object, const char *key, gint64 count);
void output_add_time(json_object *object, const char *key, Time time);

/* On one line, or else indented. */
void output_json(json_object *object, bool one_line);

json_object *output_finding_json(const Finding *finding);
/* Its summary and code, then its evidence and advice, as lines without a last break. */
char *output_finding_text(const Finding *finding);

/* One line of a timeline, without its break. `where` adds the namespace and the workload. */
char *output_entry_text(const Settings *settings, const Entry *entry, bool where);

/* Whether everything so far has been written. */
bool output_flush(void);

/* Sets `closed` as soon as nobody is left to read, even while nothing is written. Returns the id of
 * a source, which the caller removes. */
guint output_watch(bool *closed);

/* Flushes. A failure to write, other than to a closed pipe, is reported and spoils EXIT_DONE. */
ExitCode output_finish(ExitCode code);
