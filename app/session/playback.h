/* The controls of a session that replays a recording. Playback starts at the beginning and pauses
 * at the end. Listeners get `changed` after every move. */
#pragma once

#include "app/session/session.h"

typedef struct {
    Time first; /* session_now() lies between these two. */
    Time last;
    bool playing;
    int speed;       /* Recorded seconds per real second. */
    Time seeking_to; /* Where a seek that is under way will end, or 0. */
} PlaybackState;

enum { PLAYBACK_MAX_SPEED = 1024 };

PlaybackState playback_state(const Playback *playback);

/* Playing at the end starts again from the beginning. */
void playback_play(Playback *playback, bool playing);
/* Clamps `speed` to 1..PLAYBACK_MAX_SPEED. */
void playback_set_speed(Playback *playback, int speed);

/* Clamps `time` to the recording. May replace the model, and call the listeners' `reset` before
 * returning. A long seek goes on in the main loop, and only another seek cancels it. */
void playback_seek(Playback *playback, Time time);

/* Plays ahead to the next warning or error, or to the end, and pauses there. The main loop keeps
 * running meanwhile, and any other control cancels the search. */
void playback_next_finding(Playback *playback);
/* Returns the uid of the workload at which playback_next_finding() stopped, or NULL. Each uid is
 * returned once. */
char *playback_take_found(Playback *playback);

/* Only session.c uses the rest. The search stops only at findings that pass `selects`. */
typedef struct Player Player;
typedef struct SessionCore SessionCore;

Playback *playback_new(Player *player, SessionCore *core,
                       bool (*selects)(const Entry *entry, void *data), void *data);
void playback_free(Playback *playback);
