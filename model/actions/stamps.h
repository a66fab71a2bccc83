/* Stamps in raw templates. */
#pragma once

#include "model/types/actor.h"
#include "util/json_path.h"

/* Gives `template` exactly the stamps that `today` has. An operator that missed its own would
 * answer a rollback with a second rollout. */
void stamps_carry(const Actors *actors, json_object *today, json_object *template);
