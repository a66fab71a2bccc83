/* Looks past the workload, at the objects that it needs. */
#pragma once

#include "model/faults/referents.h"

/* Gives the findings that stand their chains of causes. A chain's root decides the advice. */
void follow_causes(DetectContext *context);

/* The detector in quiet_causes.c. */
void detect_quiet_causes(DetectContext *context, const Side *side);

/* What that detector shares with follow_causes(). */

const Link *chain_root(const Chain *chain);
const char *chain_title(const Chain *chain, const Link *link);
/* `sequel` follows the first sentence, and starts with a space unless it is empty. */
void chain_advise_on_root(const Chain *chain, Finding *finding, const char *sequel);
void chain_blame_root(const Chain *chain, Finding *finding);
/* Follows a Secret or a ConfigMap to whatever is meant to make it. */
void chain_follow_config(Chain *chain, Finding *finding, ObjectRef config, bool absent);
/* The workload's ScaledObject if it reports a fault; or NULL. */
const Referent *chain_find_failing_scaler(Chain *chain);
