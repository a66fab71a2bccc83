/* Feeds a session's model from a recording, and reconciles the model at the same points as the
 * recorder did. A failure goes to core_fail() and ends the playing. */
#pragma once

#include "app/recording/reader.h"
#include "app/session/core.h"
#include "model/redact/redact.h"

typedef struct Player Player;

/* Takes ownership of `reader`, and gives `core` an empty model at the recording's start. `redactor`
 * hides values that an earlier version recorded unredacted. */
Player *player_new(SessionCore *core, RecordingReader *reader, const Redactor *redactor,
                   bool shows_crash_logs);
void player_free(Player *player);

Time player_first(const Player *player);
Time player_last(const Player *player);
Time player_now(const Player *player);

/* Plays towards the next reconcile, for a few milliseconds at most. If there is none by `until`,
 * moves the clock to `until` and returns false. The caller calls core_changed(). */
bool player_step(Player *player, Time until);

/* Starts a new model from a snapshot shortly before `time`, if that is needed or saves work.
 * History before the snapshot is then inferred from the objects. The caller steps the rest of the
 * way. */
void player_skip_towards(Player *player, Time time);
