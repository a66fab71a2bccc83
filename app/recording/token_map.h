/* Carries tokens across a restart of the recorder. Each run has its own key, so the same stamp is
 * a different token in each; objects that both runs saw tell which is which.
 *
 * A token of the new run is linked for certain where the object, or its template, cannot have
 * changed. Failing that, it is taken for the token that stood in its place, unless that one is
 * known to be another: what cannot be compared is no change. Any other token is a new value. */
#pragma once

#include "model/types/resource.h"
#include "util/json_path.h"

typedef struct TokenMap TokenMap;

TokenMap *token_map_new(void);
void token_map_free(TokenMap *tokens);

/* A new run begins. */
void token_map_restart(TokenMap *tokens);

/* Shows an object of the new run's first lists, as JSON text, before any is translated. Show all of
 * them `certain`, and then all of them again. */
void token_map_learn(TokenMap *tokens, const Resource *resource, const char *text, bool certain);

/* Rewrites the tokens in an object's JSON text, in place, as those of the first run. True if
 * the object was last seen by an earlier run, so that what looks the same in it may not be. */
bool token_map_translate(TokenMap *tokens, const Resource *resource, char *text, bool deleted);
