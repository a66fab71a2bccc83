/* A model that a test feeds, through the same projection and redaction as a live one. JSON may be
 * written with single quotes. */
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
    const char *scope; /* The namespace that is watched; NULL for all. */
} Fixture;

/* Every source starts as loading, with its list begun. The context is "prod". */
Fixture *fixture_new(void);
Fixture *fixture_new_with_grace(gint64 grace);
Fixture *fixture_new_in(const char *scope, gint64 grace);
void fixture_free(Fixture *fixture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fixture, fixture_free)

json_object *fixture_json(const char *format, ...) G_GNUC_PRINTF(1, 2);
TextSpan fixture_time(Time time); /* RFC 3339. */

/* `object` is raw, and is not modified. Pass NULL for the types that have no object. */
bool fixture_observe(Fixture *fixture, ObservationType type, const Resource *resource,
                     json_object *object);
void fixture_set_state(Fixture *fixture, const Resource *resource, SourceState state);
/* Ends the list of every source that is still loading, and reconciles. */
void fixture_sync(Fixture *fixture);
void fixture_reconcile(Fixture *fixture);
/* Advances the clock, and reconciles only at the times that model_wake() asks for. */
void fixture_wait(Fixture *fixture, gint64 seconds);

Workload *fixture_workload(const Fixture *fixture, const char *name);
/* The workload's timeline, including rebuilt entries, in the format of Fixture.entries. */
char *fixture_timeline(const Workload *workload);
/* The codes of the active findings in alphabetical order, joined by spaces. */
char *fixture_codes(const Workload *workload);
/* Fails the test if the workload has no such finding. */
const Finding *fixture_finding(const Workload *workload, FindingCode code);

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("\"%s\" is not in:\n%s", part, text);                                         \
    } while (0)
