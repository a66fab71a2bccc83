/* Makes tokens comparable across restarts of the recorder. Each run masks with its own key, so one
 * value has a different token in each run. Objects that both runs saw show which tokens correspond.
 *
 * A link is certain if the object, or its template, cannot have changed between the runs. Otherwise
 * a token is linked to the one that was in the same field, unless that one is known to be another
 * value, so that a restart never looks like a change. An unlinked token is a new value. */
#pragma once

#include "model/types/resource.h"
#include "util/json_path.h"

typedef struct TokenMap TokenMap;

TokenMap *token_map_new(void);
void token_map_free(TokenMap *tokens);

/* Call this when a new run begins. */
void token_map_restart(TokenMap *tokens);

/* Learns links from an object of the new run's initial lists, given as JSON text. Before
 * translating any object, pass all of them with `certain`, and then all of them without. */
void token_map_learn(TokenMap *tokens, const Resource *resource, const char *text, bool certain);

/* Rewrites the tokens in an object's JSON text, in place, to those of the first run. Returns true
 * if an earlier run saw the object last: equal tokens then do not prove equal values. */
bool token_map_translate(TokenMap *tokens, const Resource *resource, char *text, bool deleted);
