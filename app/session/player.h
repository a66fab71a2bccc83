/* Feeds a scene from a tape, settling its model exactly where the recorder settled its own. A
 * failure goes to core_fail(), and ends the playing. */
#pragma once

#include "app/recording/reader.h"
#include "app/session/core.h"
#include "model/redact/redact.h"

typedef struct Player Player;

/* Takes the tape. The scene gets an empty model, at the tape's beginning. `redactor` hides what an
 * earlier version recorded in clear. */
Player *player_new(SessionCore *core, RecordingReader *reader, const Redactor *redactor);
void player_free(Player *player);

Time player_first(const Player *player);
Time player_last(const Player *player);
Time player_now(const Player *player);

/* Plays up to the next settling. If there is none by `until`, moves the clock there and returns
 * false. The caller calls core_changed(). */
bool player_step(Player *player, Time until);

/* Leaves out as much as makes the way to `time` short, by starting a new model from a snapshot;
 * what came before that is then rebuilt, not seen. The caller steps the rest of the way. */
void player_skip_towards(Player *player, Time time);
