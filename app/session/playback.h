/* The controls of a session that replays a recording. It starts playing from the beginning, and
 * pauses at the end. The session's `changed` follows every move. */
#pragma once

#include "app/session/session.h"

typedef struct {
    Time first; /* session_now() lies between these two. */
    Time last;
    bool playing;
    int speed; /* Recorded seconds in a real one. */
} PlaybackState;

enum { PLAYBACK_MAX_SPEED = 1024 };

PlaybackState playback_state(const Playback *playback);

/* Playing at the end starts again from the beginning. */
void playback_play(Playback *playback, bool playing);
/* Clamped to 1..PLAYBACK_MAX_SPEED; doubling and halving suit a key. */
void playback_set_speed(Playback *playback, int speed);

/* Clamped to the recording. May replace the model, and call `reset` before it returns. */
void playback_seek(Playback *playback, Time time);

/* Runs ahead, without holding up the main loop, to the next warning or error that is raised, and
 * pauses there; or at the end. Any other control cancels it. */
void playback_next_finding(Playback *playback);
/* The uid of the workload at whose finding the last such run stopped, once; or NULL. */
char *playback_take_found(Playback *playback);

/* For the session. Only findings that pass `selects` are stopped at. */
typedef struct Player Player;
typedef struct SessionCore SessionCore;

Playback *playback_new(Player *player, SessionCore *core,
                       bool (*selects)(const Entry *entry, void *data), void *data);
void playback_free(Playback *playback);
