/* Which rows of a recording make up one source's present state. A snapshot is no more than their
 * ids, so it costs a few bytes for each object. */
#pragma once

#include "model/types/observation.h"

typedef struct Ledger Ledger;

Ledger *ledger_new(void);
void ledger_free(Ledger *ledger);

void ledger_note(Ledger *ledger, const Observation *observation, gint64 row);

guint ledger_size(const Ledger *ledger);
/* While a list is under way, it is not known which objects are gone. */
bool ledger_is_listing(const Ledger *ledger);

/* Appends the ids, as gint64, in an order in which they can be played as a first list. */
void ledger_list_rows(const Ledger *ledger, GArray *rows);

/* What tells an object from the others of its resource, and a release's error from others. */
char *ledger_key(struct json_object *object);
