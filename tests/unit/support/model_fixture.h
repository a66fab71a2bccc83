/* A model fed by hand, through the same pruning and cleaning as a live one. JSON may be written
 * with single quotes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "model/model.h"
#include "model/redact/redact.h"

enum { FIXTURE_START = 1700000000, FIXTURE_GRACE = 90 };

typedef struct {
    Model *model;
    Actors *actors;
    Redactor redactor;
    Time now;
    bool digests; /* As with --secrets=digest. */
    /* "type actor certainty: summary" and a newline, for each entry from `synced` on. */
    GString *entries;
} Fixture;

/* Every source is loading, and has begun its list. The context is "prod". */
Fixture *fixture_new(void);
Fixture *fixture_new_with_grace(gint64 grace);
void fixture_free(Fixture *fixture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fixture, fixture_free)

json_object *fixture_json(const char *format, ...) G_GNUC_PRINTF(1, 2);
TextSpan fixture_time(Time time); /* RFC 3339. */

/* `object` is raw, and stays as it is; NULL for the types that have none. */
void fixture_observe(Fixture *fixture, ObservationType type, const Resource *resource,
                     json_object *object);
void fixture_set_state(Fixture *fixture, const Resource *resource, SourceState state);
/* Ends the list of every source that is still loading, and settles. */
void fixture_sync(Fixture *fixture);
void fixture_reconcile(Fixture *fixture);
/* Lets time pass with no event: the model is settled only when it asks to be. */
void fixture_wait(Fixture *fixture, gint64 seconds);

Workload *fixture_workload(const Fixture *fixture, const char *name);
/* In the form of `told`, with what was rebuilt. */
char *fixture_timeline(const Workload *workload);
/* The standing findings' codes in alphabetical order, joined by spaces. */
char *fixture_codes(const Workload *workload);
/* Fails the test if there is none. */
const Finding *fixture_finding(const Workload *workload, FindingCode code);

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("\"%s\" is not in:\n%s", part, text);                                         \
    } while (0)
